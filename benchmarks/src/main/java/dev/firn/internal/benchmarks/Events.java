package dev.firn.internal.benchmarks;

import dev.firn.internal.table.schema.Micros;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;

/** The events workload: a seeded click stream, about two million rows to the hour. */
final class Events {
  static final DataType TYPE =
      DataTypes.ROW(
          DataTypes.FIELD("id", DataTypes.BIGINT()),
          DataTypes.FIELD("event_time", DataTypes.TIMESTAMP_LTZ(6)),
          DataTypes.FIELD("user_id", DataTypes.BIGINT()),
          DataTypes.FIELD("event_type", DataTypes.STRING()),
          DataTypes.FIELD("country", DataTypes.STRING()),
          DataTypes.FIELD("session_id", DataTypes.STRING()),
          DataTypes.FIELD("url", DataTypes.STRING()),
          DataTypes.FIELD("score", DataTypes.DOUBLE()),
          DataTypes.FIELD("duration_ms", DataTypes.INT()),
          DataTypes.FIELD("is_mobile", DataTypes.BOOLEAN()),
          DataTypes.FIELD("amount", DataTypes.DECIMAL(12, 2)),
          DataTypes.FIELD("campaign", DataTypes.STRING()));
  static final RowType ROW_TYPE = (RowType) TYPE.getLogicalType();
  static final Shape SHAPE = new Shape(TYPE, spec -> spec.hour("event_time"));

  private static final long START_MICROS = Micros.of(Instant.parse("2026-01-01T00:00:00Z"));
  private static final long MICROS_PER_ROW = Micros.PER_HOUR / 2_000_000;
  private static final List<String> EVENT_TYPES =
      List.of(
          "view",
          "click",
          "scroll",
          "search",
          "play",
          "share",
          "add_to_cart",
          "login",
          "logout",
          "checkout",
          "purchase",
          "refund");
  private static final List<String> SECTIONS =
      List.of("products", "articles", "videos", "search", "account", "help", "deals", "reviews");

  private final SplittableRandom random = new SplittableRandom(42);
  private final Zipf users = new Zipf(5_000_000);
  private final Zipf eventTypes = new Zipf(EVENT_TYPES.size());
  private final Zipf countries = new Zipf(60);
  private final Zipf pages = new Zipf(1_000_000);
  private final Zipf campaigns = new Zipf(500);
  private final String[] openSessions = new String[1_000];

  static Dataset generate(int count) {
    return SHAPE.generate(count, new Events()::next);
  }

  /** Rises with the id, with some jitter. */
  static TimestampData time(long id, SplittableRandom random) {
    long micros = START_MICROS + id * MICROS_PER_ROW + random.nextLong(5 * Micros.PER_SECOND);
    return TimestampData.fromEpochMillis(micros / 1_000, (int) (micros % 1_000) * 1_000);
  }

  GenericRowData next(long id) {
    TimestampData time = time(id, random);
    int country = countries.next(random);
    return GenericRowData.of(
        id,
        time,
        scatter(users.next(random)) >>> 16,
        StringData.fromString(EVENT_TYPES.get(eventTypes.next(random))),
        StringData.fromString(
            Character.toString('A' + country / 8) + Character.toString('K' + country % 8)),
        StringData.fromString(session()),
        StringData.fromString(url(pages.next(random))),
        random.nextDouble(),
        (int) (random.nextExponential() * 2_000),
        random.nextInt(5) < 3,
        DecimalData.fromUnscaledLong(random.nextLong(100_000), 12, 2),
        random.nextInt(10) < 7
            ? null
            : StringData.fromString("campaign_" + campaigns.next(random)));
  }

  /** One of the open sessions, which ends after ten rows on average. */
  private String session() {
    int slot = random.nextInt(openSessions.length);
    if (openSessions[slot] == null || random.nextInt(10) == 0) {
      openSessions[slot] =
          HexFormat.of().toHexDigits(random.nextLong())
              + HexFormat.of().toHexDigits(random.nextLong());
    }
    return openSessions[slot];
  }

  private static String url(int page) {
    long bits = scatter(page) >>> 1;
    return "https://www.example.com/"
        + SECTIONS.get((int) (bits % SECTIONS.size()))
        + "/item-"
        + Long.toString(bits >>> 22, 36)
        + "?page="
        + (bits >>> 3) % 1_000;
  }

  private static long scatter(int rank) {
    return new SplittableRandom(rank).nextLong();
  }
}
