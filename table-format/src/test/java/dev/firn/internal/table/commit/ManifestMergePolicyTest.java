package dev.firn.internal.table.commit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.manifest.ManifestFile;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ManifestMergePolicyTest {
  private static final long HEADER_BYTES = 4_000;
  private static final long BYTES_PER_COMMIT = 800;
  private static final int COMMITS = 6_000;

  private int written;

  private ManifestFile manifest(long entryBytes) {
    return new ManifestFile(
        "m" + written++, HEADER_BYTES + entryBytes, 0, false, 0, 0, 0, null, null, null, null);
  }

  @Test
  void aStreamMergesRarelyAndRewritesAnEntryAFewTimes() {
    ManifestMergePolicy policy = ManifestMergePolicy.of(TableProperties.NONE);
    List<ManifestFile> manifests = List.of();
    long rewrittenBytes = 0;
    for (int commit = 0; commit < COMMITS; commit++) {
      List<ManifestFile> next = new ArrayList<>(List.of(manifest(BYTES_PER_COMMIT)));
      for (List<ManifestFile> group : policy.group(manifests)) {
        long bytes = group.stream().mapToLong(each -> each.lengthBytes() - HEADER_BYTES).sum();
        rewrittenBytes += group.size() == 1 ? 0 : bytes;
        next.add(group.size() == 1 ? group.get(0) : manifest(bytes));
      }
      manifests = next;
      assertThat(manifests.stream().filter(policy::isMergeable).count()).isLessThanOrEqualTo(100);
    }

    assertThat(written - COMMITS).as("merges").isBetween(COMMITS / 100, COMMITS / 90);
    assertThat(rewrittenBytes).isLessThan(7 * COMMITS * BYTES_PER_COMMIT);
  }
}
