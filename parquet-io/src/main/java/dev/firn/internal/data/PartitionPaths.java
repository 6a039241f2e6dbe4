package dev.firn.internal.data;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.internal.partition.Partition;
import dev.firn.internal.partition.PartitionField;
import dev.firn.internal.schema.Field;
import dev.firn.internal.schema.PrimitiveType;
import java.net.URLEncoder;
import java.util.List;

/** The directory of each partition. It is for people: readers go by manifests alone. */
final class PartitionPaths {
  /** A name and a value of this length stay within the 255 bytes that file systems allow. */
  private static final int MAX_LENGTH = 100;

  private final WriteTarget target;
  private final List<Field> types;

  PartitionPaths(WriteTarget target) {
    this.target = target;
    this.types = target.spec().partitionType(List.of(target.schema())).fields();
  }

  String directory(Partition partition) {
    StringBuilder path = new StringBuilder(target.dataLocation());
    for (int i = 0; i < types.size(); i++) {
      PartitionField field = target.spec().fields().get(i);
      String value =
          field.transform().describe((PrimitiveType) types.get(i).type(), partition.get(i));
      path.append('/').append(escape(field.name())).append('=').append(escape(value));
    }
    return path.toString();
  }

  private static String escape(String text) {
    StringBuilder escaped = new StringBuilder();
    for (int codePoint : text.codePoints().limit(MAX_LENGTH).toArray()) {
      // Hadoop would take an asterisk for a glob.
      String next =
          codePoint == '*' ? "%2A" : URLEncoder.encode(Character.toString(codePoint), UTF_8);
      if (escaped.length() + next.length() > MAX_LENGTH) {
        break;
      }
      escaped.append(next);
    }
    return escaped.toString();
  }
}
