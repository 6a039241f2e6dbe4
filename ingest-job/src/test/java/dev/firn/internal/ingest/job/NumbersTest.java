package dev.firn.internal.ingest.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.schema.Field;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.SchemaJson;
import dev.firn.internal.table.schema.StructType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A number is stored as it was written, or its record is bad. */
class NumbersTest {
  private static Trial table(PrimitiveType type) {
    return new Trial(StructType.of(Field.optional(1, "n", type)));
  }

  private static String[] records(Stream<String> numbers) {
    return numbers.map(number -> "{'n': " + number + "}").toArray(String[]::new);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      90071992547409.93 1.5                    | decimal(38, 2) | 90071992547409.93 1.50
      12345678901234567890.5 7                 | decimal(38, 1) | 12345678901234567890.5 7.0
      9007199254740993.0 1                     | long           | 9007199254740993 1
      0.30000000000000004 0.10000000000000001  | double         | 0.30000000000000004 0.1
      12345678901234567000 0.5                 | decimal(38, 1) | 12345678901234567000.0 0.5
      1e-400 0.5                               | double         | bad 0.5
      1e-400 90071992547409.93                 | decimal(38, 2) | bad 90071992547409.93
      1e300 90071992547409.93                  | double         | 1.0E300 bad
      """)
  void aSampleGetsADecimalWhereItNeedsOne(String numbers, String type, String stored) {
    Trial trial = new Trial().json(records(Stream.of(numbers.split(" ", -1))));
    assertThat(trial.schema()).isEqualTo("n: " + type);
    assertThat(trial.outcomes)
        .map(outcome -> outcome instanceof List<?> row ? row.get(0).toString() : "bad")
        .containsExactly(stored.split(" ", -1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      double | 5e-324                       | double | 4.9E-324
      double | -0.0e5                       | double | -0.0
      double | 5.684341886080802e-14        | double | 5.6843418860808015E-14
      double | 0.100000000000000000000      | double | 0.1
      double | 3e-324                       | double | string
      double | 1e-400                       | double | string
      double | 90071992547409.93            | double | decimal(38,18)
      double | 9007199254740993             | double | decimal(38,18)
      double | 12345678901234567000         | double | decimal(38,18)
      double | 100000000000000000000        | double | 1.0E20
      double | 1.2345678901234567e19        | double | 1.2345678901234567E19
      double | 1700000000.1234567           | double | 1.7000000001234567E9
      double | 1700000000.12345678          | double | decimal(38,18)
      double | -0.00012345678901234567      | double | -1.2345678901234567E-4
      double | 1.0000000000000001           | double | decimal(38,18)
      float  | 0.1                          | float  | 0.1
      float  | 0.100000001                  | float  | 0.1
      float  | NaN                          | float  | NaN
      float  | 123456790                    | double | 1.2345679E8
      float  | 1e-50                        | double | 1.0E-50
      float  | 0.10000000000000000555       | double | 0.1
      float  | 0.1000000000000000000001     | float  | decimal(38,22)
      long   | 1e-30                        | long   | double
      long   | NaN                          | long   | double
      long   | 18446744073709551615         | long   | decimal(38,0)
      """)
  void aColumnHoldsANumberOrNamesTheTypeThatWould(
      String type, String number, String typeAfter, String outcome) {
    Trial trial = table(SchemaJson.readPrimitive(type)).json(records(Stream.of(number)));
    assertThat(trial.schema()).isEqualTo("n: " + typeAfter);
    if (trial.last() instanceof Number stored) {
      assertThat(Double.valueOf(stored.toString())).isEqualTo(Double.valueOf(outcome));
    } else {
      assertThat(trial.last()).asString().contains("new_type => '" + outcome + "'");
    }
  }

  @Test
  void whatIsStoredComesBackAtTheDigitsThatWereWritten() {
    Random random = new Random(17);
    List<BigDecimal> numbers =
        Stream.generate(
                () ->
                    new BigDecimal(
                        new BigInteger(1 + random.nextInt(70), random).add(BigInteger.ONE),
                        random.nextBoolean() ? random.nextInt(20) : random.nextInt(660) - 320))
            .limit(5_000)
            .toList();
    Trial trial =
        table(PrimitiveType.DOUBLE).json(records(numbers.stream().map(BigDecimal::toString)));
    for (int i = 0; i < numbers.size(); i++) {
      BigDecimal written = numbers.get(i).stripTrailingZeros();
      if (trial.outcomes.get(i) instanceof List<?> row) {
        BigDecimal stored = new BigDecimal((Double) row.get(0));
        assertThat(Stream.of(RoundingMode.HALF_UP, RoundingMode.HALF_DOWN))
            .as("%s", written)
            .map(mode -> stored.round(new MathContext(written.precision(), mode)))
            .anyMatch(back -> back.compareTo(written) == 0);
      } else {
        double size = written.doubleValue();
        assertThat(written.precision() > 15 || size < Double.MIN_NORMAL || Double.isInfinite(size))
            .as("%s", written)
            .isTrue();
      }
    }
  }

  @Test
  void aDoubleThatAProducerPrintedIsNeverABadRecord() {
    Random random = new Random(17);
    List<Double> doubles =
        Stream.generate(() -> random.nextGaussian() * Math.pow(10, random.nextInt(24) - 12))
            .limit(2_000)
            .toList();
    Trial trial =
        new Trial()
            .json(
                records(
                    Stream.concat(
                        doubles.stream().map(Object::toString),
                        doubles.stream()
                            .map(
                                value ->
                                    String.format(Locale.ROOT, "%.16e", new BigDecimal(value))))));
    assertThat(trial.outcomes)
        .containsExactlyElementsOf(
            Stream.concat(doubles.stream(), doubles.stream()).map(List::of).toList());
  }

  @Test
  void aTimeOfDayLosesDigitsOnlyWithConsent() {
    String record = "{'n': '00:00:00.0000019'}";
    assertThat(table(PrimitiveType.TIME).json(record).last()).asString().contains("--cut-nanos");
    assertThat(new Trial("--column=n=time", "--cut-nanos").json(record).last()).isEqualTo(1L);
  }
}
