package dev.firn.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.table.schema.Bytes;
import dev.firn.table.FirnTable;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.RotatingTimeZone;
import dev.firn.testing.SharedCluster;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.flink.api.connector.sink2.Sink;
import org.apache.flink.formats.avro.typeutils.GenericRecordAvroTypeInfo;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith({SharedCluster.class, RotatingTimeZone.class})
class AvroInputTest {
  private static final Schema ORDER =
      parse(
          """
      {"type": "record", "name": "Order", "fields": [
        {"name": "id", "type": {"type": "string", "logicalType": "uuid"}},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "local", "type": {"type": "long", "logicalType": "local-timestamp-nanos"}},
        {"name": "day", "type": {"type": "int", "logicalType": "date"}},
        {"name": "time", "type": {"type": "long", "logicalType": "time-micros"}},
        {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}},
        {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}},
        {"name": "hash", "type": {"type": "fixed", "name": "Hash", "size": 2}},
        {"name": "note", "type": ["string", "null"]},
        {"name": "items", "type": {"type": "array", "items": {"type": "record", "name": "Item", "fields": [
          {"name": "weights", "type": {"type": "map", "values": ["null", "double"]}}]}}}]}
      """);
  private static final String JSON =
      """
      {"id": "00000000-0000-0000-0000-0000000000ff", "at": -1, "local": 2000, "day": 3, "time": 4, "price": "\\u0001\\u0000", "state": "PAID",
       "hash": "ab", "note": {"string": "née"}, "items": [{"weights": {"x": {"double": 0.5}}}]}
      """;
  private static final List<?> STORED =
      List.of(
          Bytes.wrap(HexFormat.of().parseHex("00".repeat(15) + "ff")),
          -1_000L,
          2L,
          3,
          4L,
          new BigDecimal("2.56"),
          "PAID",
          Bytes.wrap("ab".getBytes(UTF_8)),
          "née",
          List.of(List.of(Map.of("x", 0.5))));

  @TempDir Path path;

  enum State {
    NEW,
    PAID
  }

  /** Holds converted values, as the classes that Avro generates do. */
  static final class Order extends SpecificRecordBase {
    private final Object[] values = new Object[ORDER.getFields().size()];

    @Override
    public Schema getSchema() {
      return ORDER;
    }

    @Override
    public Object get(int field) {
      return values[field];
    }

    @Override
    public void put(int field, Object value) {
      values[field] = value;
    }
  }

  private static Schema parse(String json) {
    return new Schema.Parser().parse(json);
  }

  private static GenericRecord decode(Schema schema, String json) throws IOException {
    return new GenericDatumReader<GenericRecord>(schema)
        .read(null, DecoderFactory.get().jsonDecoder(schema, json));
  }

  private <T extends IndexedRecord> Sink<T> sink(Schema schema) {
    return FirnSink.<T>forAvro(FirnTable.at(path.toString()), schema).build();
  }

  @Test
  void genericRecordsCreateTheirTableAndCrossAShuffle() throws Exception {
    StreamExecutionEnvironment env = StreamExecutionEnvironment.getExecutionEnvironment();
    env.fromSequence(1, 1)
        .map(unused -> decode(ORDER, JSON), new GenericRecordAvroTypeInfo(ORDER))
        .rebalance()
        .sinkTo(sink(ORDER));
    env.execute();

    assertThat(ApacheIceberg.rows(path)).containsExactly(STORED);
    assertThat(ApacheIceberg.load(path).schema().columns())
        .extracting(
            column ->
                (column.isOptional() ? "?" : "") + column.type().toString().replaceAll("<.*", ""))
        .containsExactly(
            "uuid",
            "timestamptz",
            "timestamp",
            "date",
            "time",
            "decimal(5, 2)",
            "string",
            "fixed[2]",
            "?string",
            "list");
  }

  @Test
  void specificRecordsHoldConvertedValues() throws Exception {
    Order order = new Order();
    GenericRecord generic = decode(ORDER, JSON);
    List<Object> values =
        List.of(
            new UUID(0, 255),
            Instant.ofEpochMilli(-1),
            LocalDateTime.ofEpochSecond(0, 2_000, ZoneOffset.UTC),
            LocalDate.ofEpochDay(3),
            LocalTime.ofNanoOfDay(4_000),
            new BigDecimal("2.56"),
            State.PAID,
            generic.get("hash"),
            "née",
            generic.get("items"));
    IntStream.range(0, values.size()).forEach(i -> order.put(i, values.get(i)));

    Jobs.write(this.<Order>sink(ORDER), List.of(order));

    assertThat(ApacheIceberg.rows(path)).containsExactly(STORED);
  }

  @Test
  void eachRecordIsMatchedByTheNamesInItsOwnSchema() throws Exception {
    String record = "{\"type\": \"record\", \"name\": \"R\", \"fields\": [%s]}";
    String a = "{\"name\": \"a\", \"type\": \"int\"}";
    String b = "{\"name\": \"b\", \"type\": [\"null\", \"int\"]}";
    Sink<GenericRecord> sink = sink(parse(record.formatted(a + "," + b)));

    Jobs.write(
        sink,
        List.of(
            decode(parse(record.formatted(b + "," + a)), "{\"b\": {\"int\": 2}, \"a\": 1}"),
            decode(parse(record.formatted(a)), "{\"a\": 3}")));

    assertThat(ApacheIceberg.rows(path)).containsExactly(List.of(1, 2), Arrays.asList(3, null));
    assertThatThrownBy(
            () ->
                Jobs.write(
                    sink,
                    List.of(
                        decode(
                            parse(record.formatted(a.replace("\"a\"", "\"z\""))), "{\"z\": 1}"))))
        .rootCause()
        .hasMessageContaining("'z', which the table lacks");
    assertThatThrownBy(
            () -> Jobs.write(sink, List.of(new GenericData.Record(parse(record.formatted(a))))))
        .rootCause()
        .hasMessageContaining("'a' is required");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "2000|2001|Column 'local'",
        "\\u0001\\u0000|\\u0001\\u0086\\u00a0|Column 'price'",
        "00ff|zz|Column 'id'"
      })
  void valuesThatDoNotFitAreRefused(String good, String bad, String column) {
    assertThatThrownBy(
            () -> Jobs.write(sink(ORDER), List.of(decode(ORDER, JSON.replace(good, bad)))))
        .rootCause()
        .hasMessageContaining(column);
    assertThat(ApacheIceberg.load(path).snapshots()).isEmpty();
  }

  @Test
  void typesThatTablesLackAreRefused() {
    String record =
        "{\"type\": \"record\", \"name\": \"R\", \"fields\": [{\"name\": \"c\", \"type\": %s}]}";
    assertThatThrownBy(() -> sink(parse(record.formatted("[\"int\", \"string\"]"))))
        .hasMessageContaining("Column 'c'");
    assertThatThrownBy(() -> sink(parse(record.formatted("[\"null\", \"R\"]"))))
        .hasMessageContaining("contains itself");
  }
}
