package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.firn.internal.table.catalog.Update;
import dev.firn.internal.table.commit.CommitLoop;
import dev.firn.internal.table.commit.Operation;
import dev.firn.internal.table.load.CatalogFile;
import dev.firn.internal.table.load.Table;
import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** Appends ids one commit at a time, in a process of its own, once all its rivals are ready. */
public final class RacingWriter {
  static final int WRITERS = 3;
  static final int COMMITS = 12;
  static final String DONE = "raced";

  private RacingWriter() {}

  /** Races once for each line of input, and ends at the first failure. */
  public static void main(String[] args) {
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        race(line.split("\t", -1));
        System.out.println(DONE);
      }
    } catch (Exception | Error e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  /** Takes a catalog file, a table, the writer's number and a directory to meet in. */
  private static void race(String[] args) throws Exception {
    int writer = Integer.parseInt(args[2]);
    Lake lake = new Lake(CatalogFile.read(Path.of(args[0])));
    lake.address(args[1]).find();
    Files.createFile(Path.of(args[3], args[2]));
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(2))
        .until(() -> new File(args[3]).list().length == WRITERS);

    Table table =
        lake.create(
            args[1], "write.metadata.previous-versions-max", "5", "commit.retry.max-wait-ms", "50");
    for (int commit = 0; commit < COMMITS; commit++) {
      Operation append = Lake.appending(table, writer * COMMITS + commit);
      String key = "writer" + writer;
      String value = String.valueOf(commit);
      // As a sink does, since an outcome can be unknown.
      CommitLoop.commit(
          table,
          attempt -> {
            if (!attempt.base().properties().get(key).equals(Optional.of(value))) {
              append.prepare(attempt);
              attempt.add(new Update.SetProperties(Map.of(key, value)));
            }
          });
    }
  }
}
