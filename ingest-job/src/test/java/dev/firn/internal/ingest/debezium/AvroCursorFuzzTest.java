package dev.firn.internal.ingest.debezium;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.fuzz.ByteMutator;
import dev.firn.testing.fuzz.Fuzzer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.junit.jupiter.api.Test;

class AvroCursorFuzzTest {
  private static final Schema ROW =
      SchemaBuilder.record("Row")
          .fields()
          .requiredLong("id")
          .optionalString("name")
          .requiredBoolean("paid")
          .requiredDouble("score")
          .name("tags")
          .type()
          .array()
          .items()
          .stringType()
          .noDefault()
          .name("counts")
          .type()
          .map()
          .values()
          .array()
          .items()
          .intType()
          .noDefault()
          .endRecord();

  @Test
  void aDamagedRowIsRefusedOrEndsWhereAvroEndsIt() throws IOException {
    GenericRecord row =
        new GenericRecordBuilder(ROW)
            .set("id", 1L << 40)
            .set("name", "Tromsø")
            .set("paid", true)
            .set("score", 0.5)
            .set("tags", List.of("a", "bc"))
            .set("counts", Map.of("x", List.of(1, 300)))
            .build();
    ByteArrayOutputStream valid = new ByteArrayOutputStream();
    new GenericDatumWriter<>(ROW).write(row, EncoderFactory.get().directBinaryEncoder(valid, null));

    new Fuzzer<>("Debezium's Avro", valid.toByteArray(), ByteMutator::mutate)
        .decoder(
            bytes -> {
              int end = endByCursor(bytes);
              assertThat(end).isEqualTo(endByAvro(bytes));
              return end;
            })
        .unnamed()
        .run(2_000);
  }

  private static int endByCursor(byte[] bytes) {
    AvroCursor in = new AvroCursor();
    in.seek(bytes, 0);
    try {
      in.skip(ConnectType.of(ROW, 5));
      return in.at();
    } catch (IndexOutOfBoundsException e) {
      throw Cursor.endsEarly(e);
    }
  }

  /** Avro refuses a few rows that can be passed over, such as one with too large an int. */
  private static int endByAvro(byte[] bytes) throws IOException {
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(bytes, null);
    try {
      new GenericDatumReader<>(ROW).read(null, in);
    } catch (IOException e) {
      throw new IOException("Avro refuses it", e);
    }
    return bytes.length - in.inputStream().available();
  }
}
