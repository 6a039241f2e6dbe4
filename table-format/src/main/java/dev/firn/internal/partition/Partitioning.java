package dev.firn.internal.partition;

import dev.firn.FirnException;
import dev.firn.internal.schema.Column;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.Schema;
import dev.firn.internal.text.Tokens;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Partition specs as users write them, such as {@code hour(event_time), bucket(16, user_id)}. */
public final class Partitioning {
  private final Tokens tokens;
  private final Schema schema;
  private final List<PartitionField> fields = new ArrayList<>();

  private Partitioning(String text, Schema schema) {
    this.tokens = new Tokens(text);
    this.schema = schema;
  }

  /** The first spec of a table with this schema. Blank text means unpartitioned. */
  public static PartitionSpec parse(String text, Schema schema) {
    try {
      return new Partitioning(text, schema).spec();
    } catch (FirnException e) {
      throw new FirnException("Invalid partitioning '" + text + "': " + e.getMessage(), e);
    }
  }

  /** The canonical text of a spec. Void fields divide nothing and are left out. */
  public static String format(PartitionSpec spec, Schema schema) {
    return spec.fields().stream()
        .filter(field -> field.transform().kind() != Transform.Kind.VOID)
        .map(field -> format(field, schema))
        .collect(Collectors.joining(", "));
  }

  private static String format(PartitionField field, Schema schema) {
    String column =
        schema
            .column(field.sourceId())
            .map(
                source ->
                    source.path().stream().map(Tokens::quote).collect(Collectors.joining(".")))
            .orElse("<dropped column " + field.sourceId() + ">");
    Transform transform = field.transform();
    return switch (transform.kind()) {
      case IDENTITY -> column;
      case BUCKET -> "bucket(" + transform.parameter() + ", " + column + ")";
      case TRUNCATE -> "truncate(" + transform.parameter() + ", " + column + ")";
      default -> transform + "(" + column + ")";
    };
  }

  private PartitionSpec spec() {
    while (!tokens.atEnd()) {
      if (!fields.isEmpty()) {
        tokens.expect(",");
      }
      List<String> path = tokens.path();
      if (tokens.accept("(")) {
        call(String.join(".", path));
        tokens.expect(")");
      } else {
        add(Transform.parse("identity"), path);
      }
    }
    return new PartitionSpec(0, fields);
  }

  private void call(String function) {
    String name = function.toLowerCase(Locale.ROOT);
    switch (name) {
      case "identity", "void", "year", "month", "day", "hour" ->
          add(Transform.parse(name), tokens.path());
      case "years", "months", "days", "hours" ->
          add(Transform.parse(name.substring(0, name.length() - 1)), tokens.path());
      case "bucket", "truncate" -> {
        String parameter =
            tokens
                .number()
                .orElseThrow(() -> tokens.expected("a number, as in " + name + "(16, column),"));
        Transform transform = Transform.parse(name + "[" + parameter + "]");
        if (transform.kind() == Transform.Kind.UNKNOWN) {
          throw new FirnException(name + " takes a positive 32-bit integer, not " + parameter);
        }
        tokens.expect(",");
        add(transform, tokens.path());
      }
      default ->
          throw new FirnException(
              "There is no transform '"
                  + function
                  + "'. Use year, month, day, hour, bucket, truncate, or a column alone");
    }
  }

  private void add(Transform transform, List<String> path) {
    Column column = schema.resolve(path);
    if (!(column.type() instanceof PrimitiveType type) || !transform.appliesTo(type)) {
      throw new FirnException(
          transform + " does not apply to column '" + column.name() + "' of type " + column.type());
    }
    for (PartitionField other : fields) {
      boolean redundant =
          other.transform().equals(transform)
              || (other.transform().isTemporal() && transform.isTemporal());
      if (other.sourceId() == column.id() && redundant) {
        throw new FirnException(
            "Column '"
                + column.name()
                + "' has both "
                + other.transform()
                + " and "
                + transform
                + "; keep one, since filters prune by either");
      }
    }
    fields.add(
        new PartitionField(
            column.id(),
            PartitionSpec.FIRST_FIELD_ID + fields.size(),
            name(transform, column),
            transform));
  }

  /** Only an identity field may share its name with a column. */
  private String name(Transform transform, Column column) {
    String name =
        column.name()
            + switch (transform.kind()) {
              case IDENTITY -> "";
              case BUCKET -> "_bucket";
              case TRUNCATE -> "_trunc";
              case VOID -> "_null";
              default -> "_" + transform;
            };
    Set<String> taken = new HashSet<>();
    fields.forEach(field -> taken.add(field.name()));
    schema.columns().stream()
        .filter(other -> other.id() != column.id())
        .forEach(other -> taken.add(other.name()));
    String candidate = name;
    for (int n = 2; taken.contains(candidate); n++) {
      candidate = name + "_" + n;
    }
    return candidate;
  }
}
