package dev.firn.internal.partition;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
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
}
