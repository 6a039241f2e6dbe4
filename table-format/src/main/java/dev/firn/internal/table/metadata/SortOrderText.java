package dev.firn.internal.table.metadata;

import dev.firn.FirnException;
import dev.firn.internal.table.partition.Term;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.text.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Sort orders as users write them, such as {@code day(ts), name DESC NULLS FIRST}. */
public final class SortOrderText {
  private SortOrderText() {}

  /** Blank text means unsorted. Nulls count as the least values unless the text says otherwise. */
  public static List<SortOrder.SortField> parse(String text, Schema schema) {
    List<SortOrder.SortField> fields = new ArrayList<>();
    Tokens tokens = new Tokens(text);
    try {
      while (!tokens.atEnd()) {
        if (!fields.isEmpty()) {
          tokens.expect(",");
        }
        Term term = Term.parse(tokens, schema);
        boolean descending = !tokens.accept("asc") && tokens.accept("desc");
        boolean nullsFirst = !descending;
        if (tokens.accept("nulls")) {
          nullsFirst = tokens.accept("first");
          if (!nullsFirst) {
            tokens.expect("last");
          }
        }
        fields.add(
            new SortOrder.SortField(term.column().id(), term.transform(), descending, nullsFirst));
      }
    } catch (FirnException e) {
      throw new FirnException("Invalid sort order '" + text + "': " + e.getMessage(), e);
    }
    return fields;
  }

  public static String format(SortOrder order, Schema schema) {
    return order.fields().stream()
        .map(
            field ->
                Term.format(field.transform(), field.sourceId(), schema)
                    + (field.descending() ? " DESC" : "")
                    + (field.nullsFirst() != field.descending()
                        ? ""
                        : field.nullsFirst() ? " NULLS FIRST" : " NULLS LAST"))
        .collect(Collectors.joining(", "));
  }
}
