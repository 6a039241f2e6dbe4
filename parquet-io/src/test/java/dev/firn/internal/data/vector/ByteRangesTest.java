package dev.firn.internal.data.vector;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The JDK's methods are the judge, on ranges of every short length at both ends of arrays. */
class ByteRangesTest {
  private static final int LENGTH = 48;
  private final Random random = new Random(1);

  /** Ranges of these are often equal for long, and differ in sign. */
  private byte[] nearlyAlike() {
    byte[] bytes = new byte[LENGTH];
    for (int i = random.nextInt(4); i > 0; i--) {
      bytes[random.nextInt(LENGTH)] = (byte) random.nextInt();
    }
    return bytes;
  }

  @Test
  void anAppendCopiesItsRangeAndKeepsWhatIsBeforeIt() {
    for (int trial = 0; trial < 5_000; trial++) {
      byte[] from = new byte[LENGTH];
      random.nextBytes(from);
      int length = random.nextInt(LENGTH / 2);
      int offset = random.nextInt(LENGTH - length + 1);
      int start = random.nextInt(LENGTH - length + 1);
      byte[] actual = nearlyAlike();
      byte[] expected = Arrays.copyOf(actual, start + length);

      System.arraycopy(from, offset, expected, start, length);
      ByteRanges.append(from, offset, actual, start, length);

      assertThat(Arrays.copyOf(actual, start + length)).isEqualTo(expected);
    }
  }

  @Test
  void rangesAreEqualAndOrderedByTheirUnsignedBytes() {
    for (int trial = 0; trial < 20_000; trial++) {
      byte[] bytes = nearlyAlike();
      int length = random.nextInt(LENGTH);
      int left = random.nextInt(LENGTH - length + 1);
      int right = random.nextInt(LENGTH - length + 1);
      int rightEnd = random.nextInt(right, LENGTH + 1);

      assertThat(ByteRanges.equal(bytes, left, bytes, right, length))
          .isEqualTo(Arrays.equals(bytes, left, left + length, bytes, right, right + length));
      assertThat(Integer.signum(ByteRanges.compare(bytes, left, left + length, right, rightEnd)))
          .isEqualTo(
              Integer.signum(
                  Arrays.compareUnsigned(bytes, left, left + length, bytes, right, rightEnd)));
    }
  }
}
