package dev.firn.internal.ingest.write;

import dev.firn.internal.flink.state.Serializers;
import dev.firn.internal.ingest.ledger.Entry;
import dev.firn.internal.sink.commit.WriteResult;
import java.io.IOException;

/** What a writer sends to the committer. All its reports of one flush belong together. */
record Report(WriteResult result, Entry entry) {
  byte[] toBytes() throws IOException {
    return Serializers.toBytes(
        this,
        (out, report) -> {
          WriteResult.write(out, report.result);
          Entry.write(out, report.entry);
        });
  }

  static Report of(byte[] bytes) throws IOException {
    return Serializers.fromBytes(bytes, in -> new Report(WriteResult.read(in), Entry.read(in)));
  }
}
