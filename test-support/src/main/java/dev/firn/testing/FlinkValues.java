package dev.firn.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Type;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Converts boxed values to Flink's internal ones, with none of the connector's own code. */
public final class FlinkValues {
  private FlinkValues() {}

  public static RowData toRowData(StructType type, List<?> row) {
    return GenericRowData.of(
        IntStream.range(0, row.size())
            .mapToObj(i -> toInternal(type.fields().get(i).type(), row.get(i)))
            .toArray());
  }

  /** The row with its times of day cut to the milliseconds that Flink's internal rows can hold. */
  public static @Nullable Object inMillis(Type type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    List<Field> fields = type.fields();
    return switch (type.kind()) {
      case TIME -> (Long) value / 1_000 * 1_000;
      case STRUCT ->
          IntStream.range(0, fields.size())
              .mapToObj(i -> inMillis(fields.get(i).type(), ((List<?>) value).get(i)))
              .toList();
      case LIST ->
          ((List<?>) value)
              .stream().map(element -> inMillis(fields.get(0).type(), element)).toList();
      case MAP -> convert((Map<?, ?>) value, fields, FlinkValues::inMillis);
      default -> value;
    };
  }

  private static @Nullable Object toInternal(Type type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (type.kind()) {
      case DECIMAL ->
          DecimalData.fromBigDecimal(
              (BigDecimal) value,
              ((PrimitiveType) type).precision(),
              ((PrimitiveType) type).scale());
      case TIME -> (int) ((Long) value / 1_000);
      case TIMESTAMP, TIMESTAMPTZ ->
          TimestampData.fromEpochMillis(
              Math.floorDiv((Long) value, 1_000), Math.floorMod((Long) value, 1_000) * 1_000);
      case STRING ->
          value.hashCode() % 2 == 0
              ? StringData.fromString((String) value)
              : StringData.fromBytes(((String) value).getBytes(UTF_8));
      case UUID, FIXED, BINARY -> ((Bytes) value).toArray();
      case STRUCT -> toRowData((StructType) type, (List<?>) value);
      case LIST ->
          new GenericArrayData(
              ((List<?>) value)
                  .stream()
                      .map(element -> toInternal(type.fields().get(0).type(), element))
                      .toArray());
      case MAP ->
          new GenericMapData(convert((Map<?, ?>) value, type.fields(), FlinkValues::toInternal));
      default -> value;
    };
  }

  /** Reads a row through Flink's getters. */
  public static List<?> toBoxed(StructType type, RowType rowType, RowData row) {
    return IntStream.range(0, row.getArity())
        .mapToObj(
            i ->
                toBoxed(
                    type.fields().get(i).type(),
                    rowType.getTypeAt(i),
                    RowData.createFieldGetter(rowType.getTypeAt(i).copy(true), i)
                        .getFieldOrNull(row)))
        .toList();
  }

  private static @Nullable Object toBoxed(Type type, LogicalType logical, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (type.kind()) {
      case DECIMAL -> ((DecimalData) value).toBigDecimal();
      case TIME -> (Integer) value * 1_000L;
      // At the very lowest value the product wraps around, and the sum wraps back.
      case TIMESTAMP, TIMESTAMPTZ ->
          ((TimestampData) value).getMillisecond() * 1_000
              + ((TimestampData) value).getNanoOfMillisecond() / 1_000;
      case STRING -> value.toString();
      case UUID, FIXED, BINARY -> Bytes.wrap((byte[]) value);
      case STRUCT -> toBoxed((StructType) type, (RowType) logical, (RowData) value);
      case LIST -> elements(type, logical, 0, (ArrayData) value);
      case MAP -> {
        List<?> keys = elements(type, logical, 0, ((MapData) value).keyArray());
        List<?> values = elements(type, logical, 1, ((MapData) value).valueArray());
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        IntStream.range(0, keys.size()).forEach(i -> map.put(keys.get(i), values.get(i)));
        yield map;
      }
      default -> value;
    };
  }

  private static List<?> elements(
      Type parent, LogicalType logicalParent, int child, ArrayData array) {
    LogicalType logical = logicalParent.getChildren().get(child);
    ArrayData.ElementGetter getter = ArrayData.createElementGetter(logical.copy(true));
    return IntStream.range(0, array.size())
        .mapToObj(
            i ->
                toBoxed(
                    parent.fields().get(child).type(), logical, getter.getElementOrNull(array, i)))
        .toList();
  }

  private static Map<?, ?> convert(
      Map<?, ?> map,
      List<Field> fields,
      BiFunction<Type, @Nullable Object, @Nullable Object> conversion) {
    Map<@Nullable Object, @Nullable Object> converted = new LinkedHashMap<>();
    map.forEach(
        (key, value) ->
            converted.put(
                conversion.apply(fields.get(0).type(), key),
                conversion.apply(fields.get(1).type(), value)));
    return converted;
  }
}
