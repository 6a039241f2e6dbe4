package dev.firn.internal.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.manifest.DataFile;
import dev.firn.internal.partition.Partition;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BinPackerTest {
  private static List<List<Long>> pack(boolean thorough, long... sizes) {
    List<DataFile> files =
        IntStream.range(0, sizes.length)
            .mapToObj(
                i ->
                    new DataFile(
                        "/f" + i,
                        DataFile.PARQUET,
                        0,
                        Partition.of(),
                        1,
                        sizes[i],
                        Map.of(),
                        List.of(),
                        0,
                        null))
            .toList();
    return new BinPacker(100, thorough)
        .pack(files).stream().map(bin -> bin.stream().map(DataFile::sizeBytes).toList()).toList();
  }

  @Test
  void fillsBinsInOrderAndLeavesLargeAndLoneFiles() {
    assertThat(pack(true, 40, 75, 50, 20, 70, 30))
        .containsExactly(List.of(40L, 50L), List.of(20L, 70L));
  }

  @Test
  void aJobThatRunsOnDoesNotRewriteAFileToAddLittle() {
    assertThat(pack(false, 60, 2, 3)).containsExactly(List.of(2L, 3L));
    assertThat(pack(false, 60, 20, 10)).containsExactly(List.of(60L, 20L, 10L));
    assertThat(pack(false, 60, 1)).isEmpty();
  }
}
