package dev.firn.internal.table.schema;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;

/** Field names as Avro allows them. Parquet files use them too, so that parquet-avro reads them. */
public final class AvroNames {
  private AvroNames() {}

  /** The names of a struct's fields, in order, made legal and distinct. */
  public static List<String> of(List<Field> fields) {
    Set<String> taken =
        fields.stream().map(Field::name).collect(Collectors.toCollection(HashSet::new));
    List<String> names = new ArrayList<>();
    for (Field field : fields) {
      String name = sanitize(field.name());
      if (!name.equals(field.name())) {
        while (!taken.add(name)) {
          name += "_";
        }
      }
      names.add(name);
    }
    return names;
  }

  private static String sanitize(String name) {
    StringBuilder legal = new StringBuilder();
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      if (c == '_' || (c < 128 && Character.isLetter(c))) {
        legal.append(c);
      } else if (c >= '0' && c <= '9') {
        legal.append(i == 0 ? "_" : "").append(c);
      } else {
        legal.append("_x").append(Integer.toHexString(c).toUpperCase(Locale.ROOT));
      }
    }
    return legal.isEmpty() ? "_" : legal.toString();
  }
}
