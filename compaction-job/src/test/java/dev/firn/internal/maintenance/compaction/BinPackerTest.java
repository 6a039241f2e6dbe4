package dev.firn.internal.maintenance.compaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.partition.Partition;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.scan.FileTask;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The packer alone, over far more commits than a table in a test could take. */
class BinPackerTest {
  private static final long TARGET = 512 << 20;
  private static final long ROW_BYTES = 34;
  private static final long FOOTER_BYTES = 2_000;

  private static FileTask file(long rows) {
    return new FileTask(
        new DataFile(
            UUID.randomUUID().toString(),
            DataFile.PARQUET,
            0,
            Partition.of(),
            rows,
            FOOTER_BYTES + rows * ROW_BYTES,
            Map.of(),
            List.of(),
            null,
            null),
        PartitionSpec.UNPARTITIONED,
        0,
        null,
        List.of());
  }

  @ParameterizedTest
  @CsvSource({"1,1", "1,12", "100,12", "3000,1", "3000,12", "100000,12", "3000000,12"})
  void rowsAreRewrittenAtMostFourTimesAndFewSmallFilesWait(int rowsPerCommit, int commitsPerRound) {
    BinPacker packer = new BinPacker(TARGET, false);
    Random random = new Random(rowsPerCommit);
    List<FileTask> small = new ArrayList<>();
    long appended = 0;
    long rewritten = 0;
    int mostWaiting = 0;

    for (int commit = 1; commit <= 10_000; commit++) {
      small.add(file(1 + rowsPerCommit / 2 + random.nextInt(rowsPerCommit)));
      appended += small.get(small.size() - 1).file().recordCount();
      if (commit % commitsPerRound == 0) {
        for (BinPacker.Bin bin : packer.pack(small, false, file -> Optional.empty())) {
          FileTask output =
              file(bin.files().stream().mapToLong(input -> input.file().recordCount()).sum());
          assertThat(output.file().sizeBytes()).isLessThanOrEqualTo(TARGET);
          rewritten += output.file().recordCount();
          small.removeAll(bin.files());
          small.add(output);
        }
        small.removeIf(file -> !packer.isSmall(file.file().sizeBytes()));
        mostWaiting = Math.max(mostWaiting, small.size());
      }
    }

    assertThat((double) rewritten / appended).isBetween(0.9, 4.0);
    assertThat(mostWaiting).isLessThan(50);
  }

  @Test
  void aSingleRunSparesALargeFileThatItWouldAddLittleTo() {
    BinPacker packer = new BinPacker(TARGET, true);
    List<FileTask> late = List.of(file(10), file(10));

    assertThat(
            packer.pack(
                List.of(file(5_000_000), late.get(0), late.get(1)),
                false,
                file -> Optional.empty()))
        .extracting(BinPacker.Bin::files)
        .containsExactly(late);
    assertThat(packer.pack(List.of(file(5_000), late.get(0)), false, file -> Optional.empty()))
        .hasSize(1);
  }
}
