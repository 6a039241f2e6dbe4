package dev.firn.internal.sql;

import dev.firn.internal.expression.Expression;
import dev.firn.internal.flink.Declaration;
import dev.firn.internal.metadata.TableMetadata;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.source.ReadPlan;
import dev.firn.internal.source.TableSource;
import dev.firn.internal.table.TableAddress;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** SELECT from a table. Flink's planner changes an instance in place, after copying it. */
final class SqlSource
    implements ScanTableSource, SupportsProjectionPushDown, SupportsFilterPushDown {
  private final TableAddress address;
  private final TableMetadata metadata;
  private final @Nullable Duration monitorInterval;
  private final ZoneId sessionZone;
  private StructType projection;
  private RowType rowType;
  private Expression filter = Expression.Constant.TRUE;

  SqlSource(
      TableAddress address,
      Declaration declaration,
      RowType rowType,
      @Nullable Duration monitorInterval,
      ZoneId sessionZone) {
    this.address = address;
    this.rowType = rowType;
    this.monitorInterval = monitorInterval;
    this.sessionZone = sessionZone;
    try {
      metadata = address.open().metadata();
    } catch (IOException e) {
      throw address.cannotOpen(e);
    }
    declaration.check(metadata, Declaration.Use.READ);
    projection = declaration.project(metadata.schema());
  }

  private SqlSource(SqlSource original) {
    address = original.address;
    metadata = original.metadata;
    monitorInterval = original.monitorInterval;
    sessionZone = original.sessionZone;
    projection = original.projection;
    rowType = original.rowType;
    filter = original.filter;
  }

  @Override
  public ChangelogMode getChangelogMode() {
    return ChangelogMode.insertOnly();
  }

  @Override
  public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
    return SourceProvider.of(
        new TableSource(
            ReadPlan.of(address, metadata, projection, rowType, filter, monitorInterval)));
  }

  @Override
  public boolean supportsNestedProjection() {
    return false;
  }

  @Override
  public void applyProjection(int[][] fields, DataType producedType) {
    projection =
        new StructType(
            Arrays.stream(fields).map(path -> projection.fields().get(path[0])).toList());
    rowType =
        new RowType(
            false, Arrays.stream(fields).map(path -> rowType.getFields().get(path[0])).toList());
  }

  /** Filters only prune files, so Flink goes on applying them all. */
  @Override
  public Result applyFilters(List<ResolvedExpression> filters) {
    FilterTranslator translator = new FilterTranslator(metadata.schema(), sessionZone);
    List<ResolvedExpression> used = new ArrayList<>();
    for (ResolvedExpression conjunct : filters) {
      Expression translated = translator.translate(conjunct);
      if (translated != Expression.Constant.TRUE) {
        filter = filter.and(translated);
        used.add(conjunct);
      }
    }
    return Result.of(used, filters);
  }

  @Override
  public DynamicTableSource copy() {
    return new SqlSource(this);
  }

  @Override
  public String asSummaryString() {
    return "Firn(" + address + ")";
  }
}
