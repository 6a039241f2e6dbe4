package dev.firn.internal.table.partition;

import dev.firn.FirnException;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.text.Tokens;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Partition specs as users write them, such as {@code hour(event_time), bucket(16, user_id)}. */
public final class Partitioning {

  private final Schema schema;
  private final List<PartitionField> fields = new ArrayList<>();

  private Partitioning(Schema schema) {
    this.schema = schema;
  }

  /** The first spec of a table with this schema. Blank text means unpartitioned. */
  public static PartitionSpec parse(String text, Schema schema) {
    List<Term.Named> terms = terms(text);
    try {
      Partitioning spec = new Partitioning(schema);
      terms.stream()
          .map(term -> term.in(schema))
          .forEach(term -> spec.add(term.transform(), term.column()));
      return new PartitionSpec(0, spec.fields);
    } catch (FirnException e) {
      throw invalid(text, e);
    }
  }

  /** For a caller that has no schema yet. */
  public static List<Term.Named> terms(String text) {
    List<Term.Named> terms = new ArrayList<>();
    try {
      for (Tokens tokens = new Tokens(text); !tokens.atEnd(); terms.add(Term.Named.parse(tokens))) {
        if (!terms.isEmpty()) {
          tokens.expect(",");
        }
      }
    } catch (FirnException e) {
      throw invalid(text, e);
    }
    return terms;
  }

  /** The canonical text of a spec. Void fields divide nothing and are left out. */
  public static String format(PartitionSpec spec, Schema schema) {
    return spec.nonVoidFields().stream()
        .map(field -> Term.format(field.transform(), field.sourceId(), schema))
        .collect(Collectors.joining(", "));
  }

  private static FirnException invalid(String text, FirnException cause) {
    return new FirnException("Invalid partitioning '" + text + "': " + cause.getMessage(), cause);
  }

  private void add(Transform transform, Column column) {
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
