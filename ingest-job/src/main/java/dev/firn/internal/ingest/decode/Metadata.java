package dev.firn.internal.ingest.decode;

import dev.firn.internal.data.vector.Utf8;
import dev.firn.internal.ingest.message.Message;
import dev.firn.internal.sink.input.CheckedColumn;
import dev.firn.internal.table.schema.Bytes;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Type;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What Kafka knows of a record besides its value, each for a column of its own. */
public enum Metadata {
  KEY,
  TOPIC,
  PARTITION,
  OFFSET,
  TIMESTAMP;

  public String column() {
    return "kafka_" + name().toLowerCase(Locale.ROOT);
  }

  public PrimitiveType type() {
    return switch (this) {
      case KEY -> PrimitiveType.BINARY;
      case TOPIC -> PrimitiveType.STRING;
      case PARTITION -> PrimitiveType.INT;
      case OFFSET -> PrimitiveType.LONG;
      case TIMESTAMP -> PrimitiveType.TIMESTAMPTZ;
    };
  }

  /** Whether a column of a table can take this. */
  public boolean fits(Type type) {
    return type.equals(type())
        || (this == KEY && type.equals(PrimitiveType.STRING))
        || (this == PARTITION && type.equals(PrimitiveType.LONG));
  }

  void append(CheckedColumn column, Message message, Times times) {
    switch (this) {
      case KEY -> appendKey(column, message.key());
      case TOPIC -> column.appendString(message.log().topic());
      case PARTITION -> Numbers.append(column, message.log().partition(), times);
      case OFFSET -> column.appendLong(message.offset());
      case TIMESTAMP -> {
        if (message.timestampMillis() < 0) {
          column.appendNull();
        } else {
          column.appendTimestamp(message.timestampMillis(), 0);
        }
      }
    }
  }

  private static void appendKey(CheckedColumn column, byte @Nullable [] key) {
    if (key == null) {
      column.appendNull();
    } else if (column.type.kind() == Type.Kind.STRING && !Utf8.isValid(key)) {
      throw Misfits.needing(PrimitiveType.BINARY, column, Bytes.wrap(key), "it is not UTF-8");
    } else {
      column.appendRaw(key, 0, key.length);
    }
  }
}
