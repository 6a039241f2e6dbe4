package dev.firn.internal.data.upsert;

/** What a row does to its key, as the values of an int vector. */
public final class Change {
  /** Adds the row. Its key is known not to be in the table. */
  public static final int INSERT = 0;

  /** Puts the row in the place of any that has its key. */
  public static final int UPSERT = 1;

  /** Removes any row that has the key. Only the key's columns are read. */
  public static final int DELETE = 2;

  private Change() {}
}
