package dev.firn.internal.data.geo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import dev.firn.testing.fuzz.ByteMutator;
import dev.firn.testing.fuzz.Fuzzer;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.locationtech.jts.io.ParseException;
import org.locationtech.jts.io.WKBReader;
import org.locationtech.jts.io.WKBWriter;
import org.locationtech.jts.io.WKTReader;

class WkbFuzzTest {
  private static String asText(byte[] bytes) throws ParseException {
    try {
      return new WKBReader().read(bytes).toText();
    } catch (IllegalArgumentException e) {
      // The check leaves coordinates alone, such as those of a ring that does not close.
      assertThat(e).hasMessageContaining("Ring");
      return "an invalid ring";
    }
  }

  /** JTS judges the bytes that pass. */
  @Test
  void whatPassesHasASoundStructure() throws IOException, ParseException {
    byte[] valid =
        new WKBWriter()
            .write(
                new WKTReader()
                    .read(
                        "GEOMETRYCOLLECTION (POINT (1 2), MULTILINESTRING ((0 0, 1 1)),"
                            + " GEOMETRYCOLLECTION (MULTIPOLYGON (((0 0, 1 0, 1 1, 0 0)))))"));

    new Fuzzer<>("geometries", valid, ByteMutator::mutate)
        .decoder(
            bytes -> {
              if (!Wkb.isValid(bytes)) {
                throw new IOException("It is no geometry");
              }
              return assertDoesNotThrow(() -> asText(bytes));
            })
        .unnamed()
        .run(2_000);
  }
}
