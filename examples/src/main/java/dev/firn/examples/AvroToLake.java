package dev.firn.examples;

import dev.firn.sink.FirnSink;
import dev.firn.table.FirnTable;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.formats.avro.AvroDeserializationSchema;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/**
 * Streams Avro events from Kafka into an Iceberg table with hourly partitions, exactly once.
 *
 * <p>Arguments: the Kafka bootstrap servers, the topic, and the table's directory.
 */
public final class AvroToLake {
  /** The table's columns follow from this too. */
  public static final Schema EVENT =
      new Schema.Parser()
          .parse(
              """
              {"type": "record", "name": "Event", "fields": [
                {"name": "id", "type": "long"},
                {"name": "event_time", "type": {"type": "long", "logicalType": "timestamp-micros"}},
                {"name": "user_id", "type": ["null", "long"]},
                {"name": "url", "type": ["null", "string"]}
              ]}""");

  private AvroToLake() {}

  public static void main(String[] args) throws Exception {
    if (args.length != 3) {
      throw new IllegalArgumentException("Usage: AvroToLake BOOTSTRAP_SERVERS TOPIC TABLE");
    }
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    // Each checkpoint becomes one snapshot, so this is also how soon rows can be read.
    env.enableCheckpointing(5_000);
    env.getConfig().enableObjectReuse();

    KafkaSource<GenericRecord> kafka =
        KafkaSource.<GenericRecord>builder()
            .setBootstrapServers(args[0])
            .setTopics(args[1])
            .setStartingOffsets(OffsetsInitializer.earliest())
            .setValueOnlyDeserializer(AvroDeserializationSchema.forGeneric(EVENT))
            .build();

    // The uids let a changed job find its offsets and its pending files in a savepoint.
    env.fromSource(kafka, WatermarkStrategy.noWatermarks(), "Kafka")
        .uid("kafka")
        .sinkTo(
            FirnSink.<GenericRecord>forAvro(FirnTable.at(args[2]), EVENT)
                .partitioning("hour(event_time)")
                .build())
        .uid("lake");
    env.execute("Avro to lake");
  }
}
