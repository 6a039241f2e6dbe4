package dev.firn.internal.ingest.job;

import static dev.firn.internal.ingest.job.AvroTest.encode;
import static dev.firn.internal.ingest.job.AvroTest.schema;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.StructType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Aliases, defaults and unions. Each schema has a job of its own, as after a restart. */
class AvroResolutionTest {
  private static final String OPENED =
      "{'type': 'record', 'name': 'Opened', 'fields': [{'name': 'sku', 'type': 'string'}]}";
  private static final String CLOSED = OPENED.replace("Opened", "Closed");
  private static final String GIFT = "{'type': 'record', 'name': 'Gift', 'fields': []}";
  private static final String OLD =
      """
      {'name': 'mail', 'type': 'string'},
      {'name': 'homes', 'type': {'type': 'array', 'items': {'type': 'record', 'name': 'Home', 'fields': [{'name': 'town', 'type': 'string'}]}}}""";
  private static final String OLD_VALUES = "{'mail': 'a', 'homes': [{'town': 'Oslo'}]}";
  private static final String NEW =
      """
      {'name': 'email', 'type': 'string', 'aliases': ['mail']},
      {'name': 'homes', 'type': {'type': 'array', 'items': {'type': 'record', 'name': 'Place', 'aliases': ['Home'], 'fields': [
        {'name': 'city', 'type': 'string', 'aliases': ['town']}, {'name': 'land', 'type': 'string', 'default': 'NO'}]}}},
      {'name': 'rate', 'type': ['double', 'null'], 'default': 0.1},
      {'name': 'note', 'type': ['null', 'string'], 'default': null},
      {'name': 'tags', 'type': {'type': 'array', 'items': 'long'}, 'default': [1, 2]},
      {'name': 'tier', 'type': {'type': 'enum', 'name': 'Tier', 'symbols': ['A', 'B']}, 'default': 'B'},
      {'name': 'box', 'type': {'type': 'record', 'name': 'Box', 'fields': [{'name': 'w', 'type': 'int'}]}, 'default': {'w': 3}}""";
  private static final String NEW_VALUES =
      "{'email': 'b', 'homes': [{'city': 'Rome', 'land': 'IT'}], 'rate': null, 'note': null, 'tags': [], 'tier': 'A', 'box': {'w': 1}}";

  @TempDir Path directory;

  private Trial job(StructType columns, String fields, String... flags) throws IOException {
    Path file = Files.writeString(directory.resolve("r.avsc"), schema(fields).toString());
    return new Trial(
        columns,
        Stream.concat(Stream.of("--avro-schema=" + file), Stream.of(flags)).toArray(String[]::new));
  }

  private Trial job(String fields, String... flags) throws IOException {
    return job(StructType.of(), fields, flags);
  }

  private static List<String> send(Trial job, String fields, String... records) throws IOException {
    List<byte[]> values = new ArrayList<>();
    for (String record : records) {
      values.add(encode(fields, record, false));
    }
    return job.bytes(values).outcomes.stream().map(Object::toString).toList();
  }

  private static String union(String... branches) {
    return "{'name': 'u', 'type': [" + String.join(", ", branches) + "]}";
  }

  private static String byAvro(String writer, String reader, String record) throws IOException {
    return plain(
            new GenericDatumReader<>(schema(writer), schema(reader))
                .read(
                    null, DecoderFactory.get().binaryDecoder(encode(writer, record, false), null)))
        .toString();
  }

  private static Object plain(Object value) {
    if (value instanceof GenericRecord record) {
      return record.getSchema().getFields().stream().map(f -> plain(record.get(f.pos()))).toList();
    }
    return value instanceof List<?> list
        ? list.stream().map(AvroResolutionTest::plain).toList()
        : value;
  }

  @Test
  void anOldRecordIsReadAsAvrosReaderReadsItWithTheNewSchema() throws IOException {
    Trial first = job(NEW).bytes(List.of());
    Trial later = job(OLD).after(first);

    assertThat(send(later, OLD, OLD_VALUES))
        .containsExactly(byAvro(OLD, NEW, OLD_VALUES))
        .containsExactly("[a, [[Oslo, NO]], 0.1, null, [1, 2], B, [3]]");
    assertThat(later.columns).isEqualTo(first.columns);
    assertThat(later.decoding.format().properties())
        .isEqualTo(first.decoding.format().properties());
  }

  @Test
  void aRenamedFieldStaysInItsColumn() throws IOException {
    Trial second = job(NEW).after(job(OLD).bytes(List.of()));
    assertThat(send(second, NEW, NEW_VALUES)).containsExactly(byAvro(NEW, NEW, NEW_VALUES));
    assertThat(second.schema())
        .contains("mail: required", "town: required")
        .doesNotContain("email", "city");

    assertThat(send(job(OLD).after(second), OLD, OLD_VALUES))
        .containsExactly(byAvro(OLD, NEW, OLD_VALUES));
  }

  @Test
  void anAliasNeverTakesTheColumnOfAnotherField() throws IOException {
    String both = "{'name': 'b', 'type': 'int', 'aliases': ['a']}, {'name': 'a', 'type': 'int'}";
    Trial later = job(both).after(job("{'name': 'a', 'type': 'int'}").bytes(List.of()));
    assertThat(send(later, both, "{'b': 1, 'a': 2}")).containsExactly("[2, 1]");
  }

  @Test
  void aColumnsWriteDefaultFillsWhatAvroDoesNot() throws IOException {
    String fields = "{'name': 'a', 'type': ['null', 'int']}";
    StructType columns =
        StructType.of(
            new Field(1, "a", PrimitiveType.INT, false, null, null, "1"),
            new Field(2, "b", PrimitiveType.INT, true, null, null, "2"));
    assertThat(send(job(columns, fields), fields, "{'a': null}")).containsExactly("[null, 2]");
  }

  @Test
  void eachKindOfBranchHasItsField() throws IOException {
    String fields =
        union(
                "'null'",
                OPENED,
                CLOSED,
                GIFT,
                "'long'",
                "'double'",
                "'string'",
                "'bytes'",
                "'boolean'",
                "{'type': 'array', 'items': ['int', 'string']}",
                "{'type': 'map', 'values': 'int'}",
                "{'type': 'enum', 'name': 'x.Opened', 'symbols': ['a']}",
                "{'type': 'fixed', 'name': 'F', 'size': 1}")
            .replace("'name': 'Opened'", "'name': 'y.Opened'");
    List<String> branches =
        List.of(
            "'y.Opened': {'sku': 'a'}",
            "'Closed': {'sku': 'a'}",
            "'Gift': {}",
            "'long': 9007199254740993",
            "'double': 0.5",
            "'string': 'a'",
            "'bytes': 'a'",
            "'boolean': false",
            "'array': [{'int': 1}, {'string': '1'}]",
            "'map': {'k': 1}",
            "'x.Opened': 'a'",
            "'F': 'a'");
    List<String> stored =
        List.of(
            "[a]",
            "[a]",
            "[true]",
            "9007199254740993",
            "0.5",
            "a",
            "61",
            "false",
            "[[1, null], [null, 1]]",
            "{k=1}",
            "a",
            "61");
    Trial job = job(fields);

    for (int i = 0; i < branches.size(); i++) {
      assertThat(send(job, fields, "{'u': {" + branches.get(i) + "}}", "{'u': null}"))
          .containsExactly(
              "[["
                  + "null, ".repeat(i)
                  + stored.get(i)
                  + ", null".repeat(stored.size() - 1 - i)
                  + "]]",
              "[null]");
    }
    assertThat(job.columns.fields().get(0).type().fields())
        .map(Field::name)
        .containsExactly(
            "y_Opened",
            "Closed",
            "Gift",
            "long",
            "double",
            "string",
            "bytes",
            "boolean",
            "array",
            "map",
            "x_Opened",
            "F");
  }

  @Test
  void theFieldsOfAUnionOutlastChangesToItsBranches() throws IOException {
    Trial first = job(union(OPENED, "'long'")).bytes(List.of());
    String changed =
        union("'int'", CLOSED, OPENED.replace("'Opened'", "'Begun', 'aliases': ['Opened']"));
    Trial second = job(changed).after(first);
    assertThat(
            send(
                second,
                changed,
                "{'u': {'int': 1}}",
                "{'u': {'Closed': {'sku': 'c'}}}",
                "{'u': {'Begun': {'sku': 'b'}}}"))
        .containsExactly("[[null, 1, null]]", "[[null, null, [c]]]", "[[[b], null, null]]");

    String plain = "{'name': 'u', 'type': " + CLOSED + "}";
    assertThat(send(job(plain).after(second), plain, "{'u': {'sku': 'p'}}"))
        .containsExactly("[[null, null, [p]]]");
  }

  @Test
  void anEmptyRecordDiffersFromNullAndCanGainFields() throws IOException {
    String fields =
        union("'null'", GIFT)
            + ", {'name': 'l', 'type': {'type': 'array', 'items': 'Gift'}}, {'name': 'always', 'type': 'Gift'}";
    Trial first = job(fields);
    assertThat(
            send(
                first,
                fields,
                "{'u': {'Gift': {}}, 'l': [{}, {}], 'always': {}}",
                "{'u': null, 'l': [], 'always': {}}"))
        .containsExactly("[[true], [[true], [true]]]", "[null, []]");

    String grown = union("'null'", OPENED.replace("Opened", "Gift"));
    assertThat(send(job(grown).after(first), grown, "{'u': {'Gift': {'sku': 'a'}}}"))
        .containsExactly("[[true, a], null]");
  }

  /** Release 0.1.0 gave a union one column: that of its first branch, or of its widest number. */
  @Test
  void aColumnThatIsSharedByTheBranchesGoesOnTakingThem() throws IOException {
    StructType columns =
        StructType.of(
            Field.required(1, "u", StructType.of(Field.required(3, "sku", PrimitiveType.STRING))),
            Field.required(2, "n", PrimitiveType.DOUBLE));
    String fields = union(OPENED, CLOSED) + ", {'name': 'n', 'type': ['long', 'double']}";
    String[] records = {
      "{'u': {'Opened': {'sku': 'a'}}, 'n': {'long': 1}}",
      "{'u': {'Closed': {'sku': 'a'}}, 'n': {'double': 0.5}}"
    };

    assertThat(send(job(columns, fields), fields, records))
        .containsExactly("[[a, Opened], 1.0]", "[[a, Closed], 0.5]");
    Trial fixed = job(columns, fields, "--no-evolution");
    assertThat(send(fixed, fields, records)).containsExactly("[[a], 1.0]", "[[a], 0.5]");
    assertThat(send(fixed, fields, records[0].replace("1}", "9007199254740993}")).get(0))
        .contains("would have to be rounded", "retype_column");
  }

  @Test
  void aDeclaredStringTakesAnyValueAsJson() throws IOException {
    String fields =
        "{'name': 'next', 'type': ['null', 'R']}, " + union("'string'", "'double'", OPENED);
    assertThat(
            send(
                job(fields, "--column=next=string", "--column=u=string"),
                fields,
                "{'next': {'R': {'next': null, 'u': {'Opened': {'sku': 'é'}}}}, 'u': {'double': 2e23}}",
                "{'next': null, 'u': {'string': 'a'}}"))
        .containsExactly(
            "[{\"next\":null,\"u\":{\"Opened\":{\"sku\":\"é\"}}}, 2.0E23]", "[null, a]");
  }

  @Test
  void aRetypedColumnTakesTheNumbersThatItHoldsExactly() throws IOException {
    String fields = "{'name': 'n', 'type': ['long', 'float', 'double']}";
    Trial job = job(StructType.of(Field.optional(1, "n", PrimitiveType.decimal(38, 2))), fields);
    assertThat(
            send(
                job,
                fields,
                "{'n': {'long': 1}}",
                "{'n': {'float': 0.1}}",
                "{'n': {'double': 9.99}}",
                "{'n': {'double': 9.999}}"))
        .startsWith("[1.00]", "[0.10]", "[9.99]")
        .last()
        .asString()
        .contains("'decimal(38,3)'");
  }
}
