package dev.firn.internal.ingest.decode;

import dev.firn.FirnException;
import dev.firn.internal.schema.Type;
import dev.firn.internal.schema.ValueText;
import dev.firn.internal.sink.input.CheckedColumn;
import dev.firn.internal.vector.BoxedValues;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.Set;
import java.util.UUID;

/** Appends text to a column of another type than string, if that is how the type is spelled. */
public final class Texts {
  private static final Set<String> NON_FINITE = Set.of("NaN", "Infinity", "-Infinity");

  /** A longer number is no value of any type, and would be slow to parse. */
  private static final int MAX_NUMBER_CHARS = 100;

  private Texts() {}

  public static void append(CheckedColumn column, String text, Times times) {
    try {
      switch (column.type.kind()) {
        case STRING -> column.appendString(text);
        case TIMESTAMP, TIMESTAMPTZ, TIMESTAMP_NS, TIMESTAMPTZ_NS -> times.appendText(column, text);
        case DATE, TIME, UUID ->
            BoxedValues.append(column.vector(), column.type, parse(column, text));
        case BINARY, FIXED -> column.appendBytes(Base64.getDecoder().decode(text));
        case DECIMAL -> column.appendDecimal(number(text));
        case FLOAT, DOUBLE -> {
          if (!NON_FINITE.contains(text)) {
            throw misfit(column, text, "it is text");
          }
          Numbers.append(column, Double.parseDouble(text));
        }
        default -> throw misfit(column, text, "it is text");
      }
    } catch (IllegalArgumentException e) {
      throw misfit(
          column,
          text,
          column.type.kind() == Type.Kind.DECIMAL ? "it is not a number" : "it is not in base64");
    }
  }

  static BigDecimal number(String text) {
    if (text.length() > MAX_NUMBER_CHARS) {
      throw new NumberFormatException();
    }
    return new BigDecimal(text);
  }

  static FirnException misfit(CheckedColumn column, String text, String reason) {
    return column.misfit('"' + text + '"', reason);
  }

  private static Object parse(CheckedColumn column, String text) {
    try {
      return ValueText.parse(column.primitive(), text);
    } catch (FirnException e) {
      throw misfit(column, text, "it is not spelled as one");
    }
  }
}
