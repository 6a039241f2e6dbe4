package dev.firn.internal.ingest.shape;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.schema.Field;
import dev.firn.internal.schema.ListType;
import dev.firn.internal.schema.MapType;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.schema.Type;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Chooses the columns for a shape. Where records disagree on what a new field is, most of them win.
 */
record Columns(Hints hints) {
  /** So many whole numbers without a fraction among them are taken for integers. */
  private static final int MANY = 1_000;

  private static final Pattern ID =
      Pattern.compile("(?s)((?i:(.*[^a-z])?ids?)|.*[a-z\\d]I[dD]s?)(\\.element)*");

  StructType of(Shape table) {
    return struct(table, requireNonNull(table.knownType()).fields().isEmpty());
  }

  /** Only a struct that no row has yet can get a required field. */
  private StructType struct(Shape shape, boolean isNew) {
    List<Field> fields = new ArrayList<>();
    for (Shape member : shape.members.values()) {
      if (member.known == null && !member.hasValue()) {
        continue;
      }
      Field field = field(member, true, isNew);
      boolean mayBeNull = member.seen < shape.objects && field.writeDefault() == null;
      fields.add(mayBeNull ? field.withRequired(false) : field);
    }
    return new StructType(fields);
  }

  private Field field(Shape shape, boolean isMember, boolean mayBeRequired) {
    Field known = shape.known;
    if (known != null) {
      return known
          .withType(grown(shape, known.type()))
          .withRequired(known.required() && shape.nulls == 0);
    }
    return new Field(
        0,
        shape.name,
        chosen(shape, isMember),
        mayBeRequired && !shape.guessed && shape.nulls == 0,
        shape.doc,
        null,
        null);
  }

  private Type grown(Shape shape, Type type) {
    if (type instanceof PrimitiveType primitive) {
      return shape.types.keySet().stream().reduce(primitive, Widening::of);
    }
    if (type instanceof ListType) {
      return new ListType(field(requireNonNull(shape.elements), false, false));
    }
    if (type instanceof MapType map) {
      return new MapType(map.key(), field(requireNonNull(shape.values), false, false));
    }
    return struct(shape, false);
  }

  private Type chosen(Shape shape, boolean isMember) {
    Type declared = hints.declared(shape.path());
    if (declared != null) {
      return declared;
    }
    Map<Boolean, List<PrimitiveType>> byIsNumber =
        shape.types.keySet().stream().collect(Collectors.partitioningBy(Widening::isNumber));
    List<PrimitiveType> numbers = requireNonNull(byIsNumber.get(true));
    PrimitiveType other =
        requireNonNull(byIsNumber.get(false)).stream()
            .max(Comparator.comparingLong(type -> count(shape, List.of(type))))
            .orElse(PrimitiveType.STRING);
    long others = count(shape, List.of(other));
    long objects = shape.members.values().stream().anyMatch(Shape::hasValue) ? shape.objects : 0;
    long lists = shape.elements != null && shape.elements.hasValue() ? shape.lists : 0;
    long maps = shape.values != null && shape.values.hasValue() ? shape.maps : 0;
    long most =
        LongStream.of(objects, lists, maps, others, count(shape, numbers)).max().orElseThrow();
    if (objects == most) {
      return struct(shape, true);
    }
    if (lists == most) {
      return new ListType(field(requireNonNull(shape.elements), false, true));
    }
    if (maps == most) {
      return new MapType(
          Field.required(0, "key", PrimitiveType.STRING),
          field(requireNonNull(shape.values), false, true));
    }
    if (hints.times().contains(ByName.fold(shape.path()))
        && !other.isTimestamp()
        && !other.equals(PrimitiveType.DATE)) {
      return PrimitiveType.TIMESTAMPTZ;
    }
    if (count(shape, numbers) < most) {
      return other;
    }
    return shape.guessed ? guessedNumber(shape, isMember) : statedNumber(numbers);
  }

  private static PrimitiveType statedNumber(List<PrimitiveType> types) {
    return types.stream()
        .reduce(
            (one, next) ->
                Widening.isWhole(one) && next.isFloatingPoint()
                    ? PrimitiveType.DOUBLE
                    : Widening.of(one, next))
        .orElseThrow();
  }

  /**
   * JSON has one kind of number, and a double holds the small whole ones exactly. A long could
   * never take a fraction, so it needs a reason.
   */
  private PrimitiveType guessedNumber(Shape shape, boolean isMember) {
    NumbersSeen numbers = shape.numbers;
    if (shape.types.containsKey(PrimitiveType.DOUBLE)) {
      Digits digits = numbers.digits();
      return numbers.beyondDouble && digits.fitDecimal()
          ? PrimitiveType.decimal(Digits.MAX, (int) digits.scale())
          : PrimitiveType.DOUBLE;
    }
    if (shape.types.keySet().stream().anyMatch(type -> type.kind() == Type.Kind.DECIMAL)) {
      return PrimitiveType.decimal(Digits.MAX, 0);
    }
    boolean isKey =
        ID.matcher(shape.path()).matches()
            || hints.partitionSources().contains(ByName.fold(shape.path()));
    boolean areMany =
        isMember && count(shape, List.of(PrimitiveType.INT)) >= MANY && numbers.wholesDiffer();
    boolean isInteger =
        isKey
            || numbers.beyondDouble
            || (!numbers.hasPoint && (areMany || shape.types.containsKey(PrimitiveType.LONG)));
    return isInteger ? PrimitiveType.LONG : PrimitiveType.DOUBLE;
  }

  private static long count(Shape shape, List<PrimitiveType> types) {
    return types.stream().mapToLong(type -> shape.types.getOrDefault(type, 0L)).sum();
  }
}
