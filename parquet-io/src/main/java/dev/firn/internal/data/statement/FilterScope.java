package dev.firn.internal.data.statement;

import dev.firn.internal.table.expression.Expression;
import dev.firn.internal.table.expression.Predicate;
import dev.firn.internal.table.manifest.DataFile;
import dev.firn.internal.table.manifest.ManifestFile;
import dev.firn.internal.table.metadata.Layout;
import dev.firn.internal.table.scan.FileFilter;
import dev.firn.internal.table.schema.Schema;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The rows that pass a filter. */
final class FilterScope implements RowScope {
  private final Layout layout;
  private final Schema schema;
  private final Expression filter;
  private final Expression others;
  private final Map<Integer, FileFilter> passing = new HashMap<>();
  private final Map<Integer, FileFilter> failing = new HashMap<>();

  /**
   * Each of the two filters may also pass more rows than it should, which only makes the answers
   * vaguer.
   */
  FilterScope(Layout layout, Schema schema, Expression filter, Expression negation) {
    this.layout = layout;
    this.schema = schema;
    this.filter = filter;
    // A comparison with null is not true, and nor is its negation.
    others =
        negation.map(
            predicate ->
                predicate.literals().isEmpty()
                    ? predicate
                    : predicate.or(Predicate.of(predicate.fieldId(), Predicate.Operator.IS_NULL)));
  }

  @Override
  public boolean mayHold(ManifestFile manifest) {
    return of(passing, filter, manifest.specId()).mayMatch(manifest);
  }

  @Override
  public boolean partitionMayHold(DataFile file) {
    return of(passing, filter, file.specId()).partitionMayMatch(file);
  }

  @Override
  public boolean mayHold(DataFile file) {
    return of(passing, filter, file.specId()).mayMatch(file);
  }

  @Override
  public boolean holdsOnly(DataFile file) {
    return !of(failing, others, file.specId()).mayMatch(file);
  }

  @Override
  public Set<Integer> fieldIds() {
    return filter.fieldIds();
  }

  @Override
  public boolean contains(IntFunction<@Nullable Object> row) {
    return filter.matches(row);
  }

  private FileFilter of(Map<Integer, FileFilter> bySpec, Expression rows, int specId) {
    return bySpec.computeIfAbsent(
        specId, id -> new FileFilter(rows, schema, layout.spec(id), layout));
  }
}
