package dev.firn.internal.ingest.feed;

import dev.firn.internal.flink.state.Serializers;
import dev.firn.internal.ingest.message.Event;
import java.io.DataInput;
import java.io.DataOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/** A source whose checkpoints hold nothing, so that any savepoint fits any job. */
interface StatelessSource extends Source<Event, Assignment, Boolean> {
  @Override
  default SplitEnumerator<Assignment, Boolean> restoreEnumerator(
      SplitEnumeratorContext<Assignment> context, Boolean nothing) throws Exception {
    return createEnumerator(context);
  }

  @Override
  default SimpleVersionedSerializer<Assignment> getSplitSerializer() {
    return Serializers.versionOne("an assignment", Assignment::write, Assignment::read);
  }

  @Override
  default SimpleVersionedSerializer<Boolean> getEnumeratorCheckpointSerializer() {
    return Serializers.versionOne(
        "the enumerator's state", DataOutput::writeBoolean, DataInput::readBoolean);
  }
}
