package dev.firn.internal.table.partition;

import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import dev.firn.internal.table.schema.Values;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A partition tuple, with one value for each field of its spec. */
public record Partition(List<@Nullable Object> values) implements Serializable {
  public Partition {
    values = Collections.unmodifiableList(new ArrayList<>(values));
  }

  public static Partition of(@Nullable Object... values) {
    return new Partition(Arrays.asList(values));
  }

  public @Nullable Object get(int position) {
    return values.get(position);
  }

  /** Orders tuples of one spec field by field, with nulls first. */
  public static int compare(Partition left, Partition right) {
    Comparator<@Nullable Object> values = Comparator.nullsFirst(Values::compare);
    for (int i = 0; i < left.values.size(); i++) {
      int order = values.compare(left.get(i), right.get(i));
      if (order != 0) {
        return order;
      }
    }
    return 0;
  }

  /** In the types that its columns have been widened to. */
  public Partition widenedTo(StructType type) {
    List<@Nullable Object> widened = new ArrayList<>();
    for (int i = 0; i < values.size(); i++) {
      widened.add(Values.widen((PrimitiveType) type.fields().get(i).type(), values.get(i)));
    }
    return new Partition(widened);
  }
}
