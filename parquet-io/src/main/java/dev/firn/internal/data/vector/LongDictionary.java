package dev.firn.internal.data.vector;

/** Numbers distinct longs in the order in which they first come, by open addressing. */
public final class LongDictionary {
  private final LongVector values = new LongVector();

  /** An id plus one, or zero where free. Never more than half full. */
  private int[] slots = new int[16];

  /** The distinct values, by id. */
  public LongVector values() {
    return values;
  }

  public int idOf(long value) {
    int mask = slots.length - 1;
    int slot = hash(value) & mask;
    for (; slots[slot] != 0; slot = (slot + 1) & mask) {
      if (values.get(slots[slot] - 1) == value) {
        return slots[slot] - 1;
      }
    }
    values.append(value);
    slots[slot] = values.size();
    if (2 * values.size() > slots.length) {
      grow();
    }
    return values.size() - 1;
  }

  public long heapBytes() {
    return values.heapBytes() + (long) Integer.BYTES * slots.length;
  }

  private void grow() {
    slots = new int[2 * slots.length];
    int mask = slots.length - 1;
    for (int id = 0; id < values.size(); id++) {
      int slot = hash(values.get(id)) & mask;
      while (slots[slot] != 0) {
        slot = (slot + 1) & mask;
      }
      slots[slot] = id + 1;
    }
  }

  /** Folds the high half down first, since round doubles differ only there. */
  static int hash(long value) {
    return (int) (((value ^ (value >>> 32)) * 0x9E3779B97F4A7C15L) >>> 32);
  }
}
