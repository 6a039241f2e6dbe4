package dev.firn.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.partition.PartitionSpec;
import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.StructType;
import dev.firn.testing.ApacheIceberg;
import dev.firn.testing.SharedCluster;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Every write default here differs from the initial one, which a reader would fill in. */
@ExtendWith(SharedCluster.class)
class WriteDefaultsTest {
  @TempDir Path warehouse;
  private Path path;
  private Table table;
  private Sql sql;

  @BeforeEach
  void create() throws Exception {
    sql = Sql.lake(warehouse, "");
    path = warehouse.resolve("db/t");
    table =
        ApacheIceberg.create(
            path,
            Schema.of(
                Field.optional(1, "id", PrimitiveType.LONG),
                Field.optional(
                    2, "home", StructType.of(Field.optional(3, "city", PrimitiveType.STRING)))),
            PartitionSpec.UNPARTITIONED,
            Map.of("format-version", "3"));
    table
        .updateSchema()
        .addColumn("state", Types.StringType.get(), Literal.of("initial"))
        .addRequiredColumn("tries", Types.IntegerType.get(), Literal.of(0))
        .addColumn("home", "country", Types.StringType.get(), Literal.of("initial"))
        .commit();
    table
        .updateSchema()
        .updateColumnDefault("state", Literal.of("new"))
        .updateColumnDefault("tries", Literal.of(3))
        .updateColumnDefault("home.country", Literal.of("NO"))
        .commit();
  }

  @Test
  void aColumnThatAnInsertLeavesOutGetsItsDefaultAndAnExplicitNullStays() throws Exception {
    sql.run(
        "ALTER TABLE t ADD twice AS 2 * id FIRST",
        "INSERT OVERWRITE t (id) VALUES (1)",
        """
        EXECUTE STATEMENT SET BEGIN
        INSERT INTO t (state, id) VALUES (CAST(NULL AS STRING), 2);
        INSERT INTO t /*+ OPTIONS('uid-suffix' = 'b') */ (tries, id) VALUES (7, 3);
        END""",
        "UPDATE `t$physical` SET id = id + 10");

    assertThat(ApacheIceberg.rows(path))
        .containsExactlyInAnyOrder(
            row(11L, null, "new", 3), row(12L, null, null, 3), row(13L, null, "new", 7));
    sql.assertRefuses("INSERT INTO t (id, tries) VALUES (4, CAST(NULL AS INT))", "'tries'", "null");
  }

  @Test
  void aDeclarationMayLeaveOutFieldsWithDefaults() throws Exception {
    Sql declared = Sql.session("execution.runtime-mode", "batch");
    declared.declare("d (home ROW<city STRING>, id BIGINT, state STRING)", path, "");

    declared.run("INSERT INTO d SELECT ROW('Oslo'), 1, 'given'");

    assertThat(ApacheIceberg.rows(path))
        .containsExactly(row(1L, List.of("Oslo", "NO"), "given", 3));
    declared.assertRefuses("UPDATE d SET id = 2", "column 'tries' of type INT is not declared");
  }

  @Test
  void aDeclarationOfAnEarlierSchemaWritesTodaysDefaults() throws Exception {
    table.updateSchema().renameColumn("id", "key").renameColumn("state", "id").commit();
    Sql declared = Sql.session("execution.runtime-mode", "batch");
    declared.declare("d (id BIGINT, home ROW<city STRING>)", path, "");

    declared.run("INSERT INTO d SELECT 1, ROW('Oslo')");

    assertThat(ApacheIceberg.rows(path)).containsExactly(row(1L, List.of("Oslo", "NO"), "new", 3));
  }

  private static List<?> row(Object... values) {
    return Arrays.asList(values);
  }
}
