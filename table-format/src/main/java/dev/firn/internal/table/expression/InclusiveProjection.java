package dev.firn.internal.table.expression;

import static java.util.Objects.requireNonNull;

import dev.firn.internal.table.expression.Expression.Constant;
import dev.firn.internal.table.expression.Predicate.Operator;
import dev.firn.internal.table.partition.PartitionField;
import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.partition.Transform;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import java.math.BigDecimal;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Turns a filter on rows into one on partitions that passes every partition with a passing row. */
public final class InclusiveProjection {
  private final PartitionField field;
  private final Transform transform;
  private final PrimitiveType source;

  private InclusiveProjection(PartitionField field, PrimitiveType source) {
    this.field = field;
    this.transform = field.transform();
    this.source = source;
  }

  /** The result refers to partition field ids. */
  public static Expression project(Expression filter, PartitionSpec spec, Schema schema) {
    return filter.map(
        predicate -> {
          Expression projected = Constant.TRUE;
          for (PartitionField field : spec.fields()) {
            if (field.sourceId() == predicate.fieldId()) {
              PrimitiveType source =
                  (PrimitiveType) schema.column(field.sourceId()).orElseThrow().type();
              projected = projected.and(new InclusiveProjection(field, source).project(predicate));
            }
          }
          return projected;
        });
  }

  private Expression project(Predicate predicate) {
    Operator operator = predicate.operator();
    if (transform.kind() == Transform.Kind.VOID || transform.kind() == Transform.Kind.UNKNOWN) {
      return Constant.TRUE;
    }
    if (transform.kind() == Transform.Kind.IDENTITY || predicate.literals().isEmpty()) {
      return new Predicate(field.fieldId(), operator, predicate.literals());
    }
    if (transform.kind() == Transform.Kind.BUCKET && operator != Operator.IN) {
      return Constant.TRUE;
    }
    try {
      return switch (operator) {
        case IN -> in(predicate.literals());
        case LT -> atMost(step(predicate.literal(), -1));
        case LT_EQ -> atMost(predicate.literal());
        case GT -> atLeast(step(predicate.literal(), 1));
        case GT_EQ -> atLeast(predicate.literal());
        case STARTS_WITH -> Predicate.of(field.fieldId(), operator, apply(predicate.literal()));
        default -> Constant.TRUE;
      };
    } catch (ArithmeticException e) {
      // The literal is at the edge of its type, where the transform tells nothing.
      return Constant.TRUE;
    }
  }

  private Expression in(List<Object> literals) {
    Set<Object> partitions = new LinkedHashSet<>();
    for (Object literal : literals) {
      for (int direction = -1; direction <= 1; direction++) {
        partitions.add(widen(apply(literal), direction));
      }
    }
    return new Predicate(field.fieldId(), Operator.IN, List.copyOf(partitions));
  }

  private Expression atMost(Object literal) {
    Expression bound = Predicate.of(field.fieldId(), Operator.LT_EQ, widen(apply(literal), 1));
    return wrappedPartition()
        .map(wrapped -> bound.or(Predicate.of(field.fieldId(), Operator.IN, wrapped)))
        .orElse(bound);
  }

  private Expression atLeast(Object literal) {
    Object partition = apply(literal);
    return wrappedPartition().filter(partition::equals).isPresent()
        ? Constant.TRUE
        : Predicate.of(field.fieldId(), Operator.GT_EQ, widen(partition, -1));
  }

  /** Where truncation puts the lowest ints or longs, if it wraps them around. */
  private Optional<Object> wrappedPartition() {
    Optional<Object> lowest =
        switch (source.kind()) {
          case INT -> Optional.of(Integer.MIN_VALUE);
          case LONG -> Optional.of(Long.MIN_VALUE);
          default -> Optional.empty();
        };
    return lowest.map(this::apply).filter(partition -> ((Number) partition).longValue() > 0);
  }

  /** Releases of Apache Iceberg have put times before 1970 one unit off, in either direction. */
  private Object widen(Object partition, int direction) {
    return transform.isTemporal() && (Integer) partition < 0
        ? Math.addExact((Integer) partition, direction)
        : partition;
  }

  private Object apply(Object literal) {
    return requireNonNull(transform.apply(source, literal));
  }

  /**
   * The neighbouring value where there is one, so that "before midnight" leaves out the new day.
   */
  private static Object step(Object literal, int direction) {
    if (literal instanceof Integer value) {
      return Math.addExact(value, direction);
    }
    if (literal instanceof Long value) {
      return Math.addExact(value, direction);
    }
    return literal instanceof BigDecimal value
        ? value.add(BigDecimal.valueOf(direction, value.scale()))
        : literal;
  }
}
