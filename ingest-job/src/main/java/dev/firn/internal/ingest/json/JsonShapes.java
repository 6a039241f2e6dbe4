package dev.firn.internal.ingest.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.firn.internal.ingest.decode.Numbers;
import dev.firn.internal.ingest.shape.Digits;
import dev.firn.internal.ingest.shape.Hints;
import dev.firn.internal.ingest.shape.Shape;
import dev.firn.internal.schema.MapType;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.Type;
import java.io.IOException;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** Notes what a JSON record holds. Only samples and records that did not fit come this way. */
record JsonShapes(JsonParser in, Hints hints) {
  /** Reads the parser's value. The table's shape is null for a place that no record has had. */
  void read(Shape shape, @Nullable Shape table) throws IOException {
    JsonToken token = in.currentToken();
    Type known = table == null ? null : table.knownType();
    shape.noteGuessed();
    if (token == JsonToken.VALUE_NULL) {
      shape.noteNull();
    } else if (known == null
        ? hints.declared(shape.path()) != null
        : token.isStructStart() && !opens(token, known)) {
      // The column's type is settled, whatever is within.
      in.skipChildren();
      shape.note(PrimitiveType.STRING);
    } else if (token == JsonToken.START_ARRAY) {
      Shape elements = shape.noteList();
      elements.noteGuessed();
      while (in.nextToken() != JsonToken.END_ARRAY) {
        read(elements, table == null ? null : table.knownParts());
      }
    } else if (token == JsonToken.START_OBJECT) {
      object(shape, table);
    } else if (token.isNumeric()) {
      number(shape, known);
    } else {
      shape.note(token.isBoolean() ? PrimitiveType.BOOLEAN : PrimitiveType.STRING);
    }
  }

  private static boolean opens(JsonToken token, Type column) {
    return !(column instanceof PrimitiveType)
        && (token == JsonToken.START_ARRAY) == (column.kind() == Type.Kind.LIST);
  }

  private void object(Shape shape, @Nullable Shape table) throws IOException {
    if (table != null && table.knownType() instanceof MapType) {
      Shape values = shape.noteMap();
      while (in.nextFieldName() != null) {
        in.nextToken();
        read(values, table.knownParts());
      }
      return;
    }
    shape.noteObject();
    for (String key = in.nextFieldName(); key != null; key = in.nextFieldName()) {
      in.nextToken();
      read(shape.member(key), table == null ? null : table.find(key));
    }
  }

  private void number(Shape shape, @Nullable Type known) throws IOException {
    Type.Kind kind = known == null ? Type.Kind.UNKNOWN : known.kind();
    if (in.isNaN()) {
      shape.note(kind == Type.Kind.FLOAT ? PrimitiveType.FLOAT : PrimitiveType.DOUBLE);
    } else if (kind == Type.Kind.FLOAT) {
      boolean fits =
          JsonNumbers.isLong(in)
              ? Numbers.fitsFloat(in.getLongValue())
              : Numbers.fitsFloat(in.getDecimalValue());
      shape.note(fits ? PrimitiveType.FLOAT : PrimitiveType.DOUBLE);
    } else if (kind == Type.Kind.DECIMAL) {
      long digits = Math.max(1, Digits.of(in.getDecimalValue()).whole());
      shape.note(PrimitiveType.decimal((int) Math.min(digits, Digits.MAX), 0));
    } else if (JsonNumbers.isLong(in)) {
      shape.noteWhole(in.getLongValue());
    } else {
      BigDecimal value = new BigDecimal(in.getText());
      shape.noteNumber(
          value,
          in.currentToken() == JsonToken.VALUE_NUMBER_INT,
          JsonNumbers.isPlainlyDouble(in) || Numbers.fitsDouble(value, in.getDoubleValue()));
    }
  }
}
