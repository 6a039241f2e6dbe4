package dev.firn.compaction;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Values;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.ByteSearch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Only a run that is to erase pays for it. */
class ErasingRunTest {
  @TempDir Path path;

  @Test
  void onlyASingleRunThatKeepsNoPastRewritesForOneReplacedRowOrADroppedColumn() throws Exception {
    Accounts accounts = new Accounts(path, "", 2);
    String secret =
        new String(Values.toBytes(PrimitiveType.LONG, 0x7a7137_2d616461L).toArray(), ISO_8859_1);
    accounts.set(0x7a7137_2d616461L, LongStream.of(0));
    accounts.set(1L, LongStream.range(1, 100));
    Maintenance.once(path);
    ApacheIceberg.load(path).updateProperties().set("write.target-file-size-bytes", "100").commit();
    accounts.set(null, LongStream.of(0));

    assertThat(new Maintenance(path, "--expire-older-than", "0s").round().total("addedRecords"))
        .isZero();
    assertThat(Maintenance.once(path).total("addedRecords")).isZero();
    assertThat(ByteSearch.find(path, secret)).isNotEmpty();

    assertThat(Maintenance.once(path, "--expire-older-than", "0s").total("addedRecords"))
        .isEqualTo(99);
    assertThat(ByteSearch.find(path, secret)).isEmpty();
    accounts.assertRows();

    ApacheIceberg.load(path).updateSchema().deleteColumn("balance").commit();
    assertThat(new Maintenance(path).round().total("addedRecords")).isZero();
    assertThat(new Maintenance(path, "--rewrite-outdated").round().total("addedRecords"))
        .isEqualTo(99);
  }

  @Test
  void deletesThatLandMeanwhileDoNotHaveTheTableRewrittenAgain() throws Exception {
    Accounts accounts = new Accounts(path, "", 2);
    accounts.set(1L, LongStream.range(0, 100));
    accounts.set(null, LongStream.of(0));
    Maintenance run = new Maintenance(path, "--once", "--expire-older-than", "0s");
    run.meanwhile = () -> accounts.set(2L, LongStream.of(1));

    assertThat(run.round().total("addedRecords")).isEqualTo(99);

    assertThat(run.lines).anyMatch(line -> line.contains("Deleted rows or dropped columns may"));
    accounts.assertRows();
  }

  @Test
  void inASharedDataPathOnlyTheEmptyDirectoriesOfPartitionsGo(@TempDir Path shared)
      throws Exception {
    Hours hours = new Hours(path, "write.data.path", shared.toString()).fill(1, 1, 0);
    Path partition = Files.createDirectory(shared.resolve("ts_hour=1970-01-01-09"));
    Path others = Files.createDirectories(shared.resolve("export/_temporary/0"));

    Maintenance.once(path, "--expire-older-than", "0s");

    assertThat(partition).doesNotExist();
    assertThat(others).exists();
    assertThat(hours.ids()).isEqualTo(hours.allIds());
  }
}
