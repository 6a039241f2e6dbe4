package dev.firn.internal.sql.procedure;

import dev.firn.FirnException;
import dev.firn.internal.catalog.TableName;
import dev.firn.internal.sql.catalog.Lake;
import dev.firn.internal.table.Table;
import dev.firn.internal.table.TableAddress;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.table.procedures.Procedure;
import org.jspecify.annotations.Nullable;

/** The procedures by name. */
public final class Procedures {
  public static final String DATABASE = "sys";

  private static final Map<String, Function<Lake, Procedure>> ALL =
      Map.ofEntries(
          Map.entry("adopt", TableProcedures.Adopt::new),
          Map.entry("register_table", TableProcedures.Register::new),
          Map.entry("rename_column", TableProcedures.RenameColumn::new),
          Map.entry("drop_not_null", TableProcedures.DropNotNull::new),
          Map.entry("retype_column", RetypeColumn::new),
          Map.entry("compact", MaintenanceProcedures.Compact::new),
          Map.entry("expire_snapshots", MaintenanceProcedures.ExpireSnapshots::new),
          Map.entry("remove_orphan_files", MaintenanceProcedures.RemoveOrphanFiles::new),
          Map.entry("create_branch", RefProcedures.CreateBranch::new),
          Map.entry("create_tag", RefProcedures.CreateTag::new),
          Map.entry("drop_branch", lake -> new RefProcedures.Drop(lake, true)),
          Map.entry("drop_tag", lake -> new RefProcedures.Drop(lake, false)),
          Map.entry("fast_forward", RefProcedures.FastForward::new),
          Map.entry("rollback_to", RefProcedures.RollbackTo::new),
          Map.entry("drop_consumer", ProgressProcedures.DropConsumer::new),
          Map.entry("reset_consumer", ProgressProcedures.ResetConsumer::new),
          Map.entry("retire_sink", ProgressProcedures.RetireSink::new));

  private Procedures() {}

  public static List<String> names() {
    return ALL.keySet().stream().sorted().toList();
  }

  public static Optional<Procedure> find(String name, Lake lake) {
    return Optional.ofNullable(ALL.get(name.toLowerCase(Locale.ROOT)))
        .map(procedure -> procedure.apply(lake));
  }

  /** A procedure is not told the current database, so a name must have its own. */
  static TableAddress address(Lake lake, String table) {
    return lake.address(TableName.parse(given(table, "table_name")));
  }

  static Table open(Lake lake, String table) throws IOException {
    Table opened = address(lake, table).open().requireReadable();
    opened.checkWritable();
    return opened;
  }

  static <T> T given(@Nullable T argument, String name) {
    if (argument == null) {
      throw new FirnException("The argument " + name + " must not be NULL");
    }
    return argument;
  }

  static String[] lines(String first, List<String> more) {
    return Stream.concat(Stream.of(first), more.stream()).toArray(String[]::new);
  }

  static String[] line(String only) {
    return new String[] {only};
  }
}
