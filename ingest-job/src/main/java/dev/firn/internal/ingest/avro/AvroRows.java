package dev.firn.internal.ingest.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.FirnException;
import dev.firn.internal.ingest.decode.Members;
import dev.firn.internal.ingest.decode.Numbers;
import dev.firn.internal.ingest.decode.Texts;
import dev.firn.internal.ingest.decode.Times;
import dev.firn.internal.schema.Bytes;
import dev.firn.internal.schema.Micros;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.Type;
import dev.firn.internal.sink.input.AvroTypes;
import dev.firn.internal.sink.input.CheckedColumn;
import dev.firn.internal.vector.Utf8;
import java.io.EOFException;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Appends the records of one Avro schema to column vectors, matching fields by name. Where a type
 * does not suit its column, only a record that has such a value is refused.
 */
final class AvroRows {
  /** Reads one value. */
  private interface Step {
    void read() throws IOException;
  }

  private final Datum in = new Datum();
  private final Times times;
  private final Step root;

  AvroRows(Schema schema, CheckedColumn row, Times times) {
    this.times = times;
    root = record(schema, row);
  }

  void append(byte[] value, int offset) {
    in.start(value, offset);
    try {
      root.read();
      if (in.remaining() > 0) {
        throw new IOException(in.remaining() + " bytes are left after it");
      }
    } catch (EOFException | IndexOutOfBoundsException e) {
      throw new FirnException("It is not a record of its Avro schema: it ends too early", e);
    } catch (IOException e) {
      throw new FirnException("It is not a record of its Avro schema: " + e.getMessage(), e);
    }
  }

  private Step value(Schema schema, CheckedColumn column) {
    Type.Kind kind = column.type.kind();
    return switch (schema.getType()) {
      case NULL -> column::appendNull;
      case UNION -> union(schema, branch -> value(branch, column));
      case RECORD -> kind == Type.Kind.STRUCT ? record(schema, column) : misfit(schema, column);
      case ARRAY ->
          kind == Type.Kind.LIST
              ? collection(column, value(schema.getElementType(), column.children.get(0)))
              : misfit(schema, column);
      case MAP -> kind == Type.Kind.MAP ? map(schema, column) : misfit(schema, column);
      default ->
          column.type instanceof PrimitiveType ? primitive(schema, column) : misfit(schema, column);
    };
  }

  private Step union(Schema schema, Function<Schema, Step> ofBranch) {
    Step[] branches = schema.getTypes().stream().map(ofBranch).toArray(Step[]::new);
    return () -> branches[in.index(branches.length)].read();
  }

  private Step record(Schema schema, CheckedColumn column) {
    Members members = new Members(column);
    Step[] fields =
        schema.getFields().stream()
            .map(field -> member(field.schema(), field.name(), members, column))
            .toArray(Step[]::new);
    return () -> {
      for (Step field : fields) {
        field.read();
      }
      members.end(0);
    };
  }

  private Step member(Schema schema, String name, Members members, CheckedColumn struct) {
    if (schema.isUnion()) {
      return union(schema, branch -> member(branch, name, members, struct));
    }
    int named = members.positionOf(name);
    if (named < 0) {
      boolean hasNoBytes =
          schema.getType() == Schema.Type.NULL
              || (schema.getType() == Schema.Type.RECORD
                  && schema.getFields().stream()
                      .allMatch(field -> field.schema().getType() == Schema.Type.NULL));
      return () -> {
        if (!hasNoBytes) {
          throw members.lacks(name);
        }
      };
    }
    boolean isFraction =
        schema.getType() == Schema.Type.FLOAT || schema.getType() == Schema.Type.DOUBLE;
    int position = isFraction ? members.fractionsOf(named) : named;
    Step value = value(schema, struct.children.get(position));
    return () -> {
      members.checkFirst(position);
      value.read();
    };
  }

  private Step collection(CheckedColumn column, Step item) {
    return () -> {
      column.beginCollection(0);
      for (long count = in.block(); count > 0; count = in.block()) {
        for (long i = 0; i < count; i++) {
          column.extendCollection();
          item.read();
        }
      }
    };
  }

  private Step map(Schema schema, CheckedColumn column) {
    Step value = value(schema.getValueType(), column.children.get(1));
    Set<String> keys = new HashSet<>();
    Step entries =
        collection(
            column,
            () -> {
              String key = new String(utf8(column, in.bytes()), UTF_8);
              if (!keys.add(key)) {
                throw column.misfit("{...}", "it has the key '" + key + "' twice");
              }
              Texts.append(column.children.get(0), key, times);
              value.read();
            });
    return () -> {
      keys.clear();
      entries.read();
    };
  }

  private Step primitive(Schema schema, CheckedColumn column) {
    PrimitiveType type = AvroTypes.primitive(schema).orElseThrow();
    PrimitiveType target = column.primitive();
    boolean same = type.kind() == target.kind();
    Step step =
        switch (type.kind()) {
          case BOOLEAN -> same ? () -> column.appendInt(in.bit()) : null;
          case INT -> () -> Numbers.append(column, in.decoder().readInt(), times);
          // A schema that has grown widens its column, whatever the values so far.
          case LONG ->
              target.kind() == Type.Kind.INT
                  ? null
                  : () -> Numbers.append(column, in.decoder().readLong(), times);
          case FLOAT ->
              target.isFloatingPoint()
                  ? () -> Numbers.append(column, in.decoder().readFloat())
                  : null;
          case DOUBLE ->
              same
                  ? () -> Numbers.append(column, in.decoder().readDouble())
                  : target.isTimestamp() ? () -> epoch(column) : null;
          case DECIMAL -> same ? () -> column.appendDecimal(decimal(type, bytes(schema))) : null;
          case DATE -> same ? () -> column.appendInt(in.decoder().readInt()) : null;
          case TIME -> same ? time(schema, column) : null;
          case TIMESTAMP, TIMESTAMPTZ ->
              target.isTimestamp() ? timestamp(schema, type, column) : null;
          default -> textOrBytes(schema, column);
        };
    return step != null ? step : misfit(schema, column);
  }

  private @Nullable Step textOrBytes(Schema schema, CheckedColumn column) {
    Type.Kind kind = column.type.kind();
    if (schema.getType() == Schema.Type.ENUM) {
      List<String> symbols = schema.getEnumSymbols();
      return () -> Texts.append(column, symbols.get(in.index(symbols.size())), times);
    }
    if (kind == Type.Kind.STRING) {
      return schema.getType() == Schema.Type.FIXED
          ? null
          : () -> {
            byte[] text = utf8(column, in.bytes());
            column.appendRaw(text, 0, text.length);
          };
    }
    boolean isText = schema.getType() == Schema.Type.STRING;
    if (kind == Type.Kind.BINARY
        || kind == Type.Kind.FIXED
        || (kind == Type.Kind.UUID && !isText)) {
      return () -> column.appendBytes(bytes(schema));
    }
    return isText ? () -> Texts.append(column, new String(in.bytes(), UTF_8), times) : null;
  }

  private Step time(Schema schema, CheckedColumn column) {
    return schema.getType() == Schema.Type.INT
        ? () -> column.appendTime(in.decoder().readInt() * Micros.PER_MILLI)
        : () -> column.appendTime(in.decoder().readLong());
  }

  private Step timestamp(Schema schema, PrimitiveType type, CheckedColumn column) {
    String logical = AvroTypes.logicalName(schema);
    Times.Unit unit =
        logical.endsWith("millis")
            ? Times.Unit.MS
            : logical.endsWith("micros") ? Times.Unit.US : Times.Unit.NS;
    return type.kind() == Type.Kind.TIMESTAMPTZ
        ? () -> times.appendInstant(column, in.decoder().readLong(), unit)
        : () -> times.appendLocal(column, in.decoder().readLong(), unit);
  }

  private void epoch(CheckedColumn column) throws IOException {
    double value = in.decoder().readDouble();
    if (!Double.isFinite(value)) {
      throw column.misfit(value, "it is not a finite number");
    }
    times.appendEpoch(column, BigDecimal.valueOf(value));
  }

  private byte[] bytes(Schema schema) throws IOException {
    return schema.getType() == Schema.Type.FIXED ? in.fixed(schema.getFixedSize()) : in.bytes();
  }

  private static BigDecimal decimal(PrimitiveType type, byte[] unscaled) throws IOException {
    if (unscaled.length == 0 || unscaled.length > 64) {
      throw new IOException("a decimal has " + unscaled.length + " bytes");
    }
    return new BigDecimal(new BigInteger(unscaled), type.scale());
  }

  private static byte[] utf8(CheckedColumn column, byte[] text) {
    if (!Utf8.isValid(text)) {
      throw column.misfit(Bytes.wrap(text), "it is not UTF-8");
    }
    return text;
  }

  private static Step misfit(Schema schema, CheckedColumn column) {
    String type =
        AvroTypes.primitive(schema).map(PrimitiveType::toString).orElse(schema.getType().getName());
    return () -> {
      throw column.misfit("of a record", "its Avro schema has the type " + type);
    };
  }
}
