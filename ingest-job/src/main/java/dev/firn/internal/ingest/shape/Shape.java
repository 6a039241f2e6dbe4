package dev.firn.internal.ingest.shape;

import dev.firn.internal.schema.Field;
import dev.firn.internal.schema.ListType;
import dev.firn.internal.schema.MapType;
import dev.firn.internal.schema.PrimitiveType;
import dev.firn.internal.schema.StructType;
import dev.firn.internal.schema.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one record, or many, hold at one place, and at those within it. */
public final class Shape {
  /** Counts the places of one record, so that a huge one is given up early. */
  private static final class Budget {
    final Limits limits;
    long places;

    Budget(Limits limits) {
      this.limits = limits;
    }
  }

  private final @Nullable Budget budget;
  private final int depth;
  private final String path;
  final String name;
  final ByName<Shape> members = new ByName<>();

  /** How often each type has come. */
  final Map<PrimitiveType, Long> types = new LinkedHashMap<>();

  @Nullable Shape elements;
  @Nullable Shape values;

  /** The table's column. */
  @Nullable Field known;

  @Nullable String doc;
  long seen;
  long nulls;
  long objects;
  long lists;
  long maps;

  /** Whether the types are a guess from JSON, rather than what a schema says. */
  boolean guessed;

  long leastWhole = Long.MAX_VALUE;
  long greatestWhole = Long.MIN_VALUE;

  private Shape(String name, String path, int depth, @Nullable Budget budget) {
    this.name = name;
    this.path = path;
    this.depth = depth;
    this.budget = budget;
  }

  public static Shape ofRecord(Limits limits) {
    return new Shape("", "", 0, new Budget(limits));
  }

  /** With nothing seen yet. */
  static Shape ofTable(StructType columns) {
    return new Shape("", "", 0, null).knowing(Field.required(0, "", columns));
  }

  static String path(String parent, String name) {
    return parent.isEmpty() ? name : parent + "." + name;
  }

  /** The dotted name, in which a list has an {@code element} and a map a {@code value}. */
  public String path() {
    return path;
  }

  public @Nullable Type knownType() {
    return known == null ? null : known.type();
  }

  public @Nullable Shape find(String member) {
    return members.get(member);
  }

  /** Those of a list, or the values of a map, if the table has one here. */
  public @Nullable Shape knownParts() {
    Type type = knownType();
    return type instanceof ListType ? elements : type instanceof MapType ? values : null;
  }

  public Shape member(String member) {
    Shape found = members.get(member);
    return found != null ? found : add(member);
  }

  public void noteObject() {
    seen++;
    objects++;
  }

  /** Returns the shape of the elements. */
  public Shape noteList() {
    seen++;
    lists++;
    return elements();
  }

  /** Returns the shape of the values. */
  public Shape noteMap() {
    seen++;
    maps++;
    return values();
  }

  public void noteNull() {
    seen++;
    nulls++;
  }

  public void note(PrimitiveType type) {
    seen++;
    types.merge(type, 1L, Long::sum);
  }

  public void noteWhole(long value) {
    note(value == (int) value ? PrimitiveType.INT : PrimitiveType.LONG);
    leastWhole = Math.min(leastWhole, value);
    greatestWhole = Math.max(greatestWhole, value);
  }

  public void noteGuessed() {
    guessed = true;
  }

  public void noteDoc(@Nullable String text) {
    doc = text;
  }

  /** Nulls, and objects and arrays with nothing else in them, give no type. */
  boolean hasValue() {
    return !types.isEmpty() || parts().stream().anyMatch(Shape::hasValue);
  }

  List<Shape> parts() {
    List<Shape> parts = new ArrayList<>(members.values());
    if (elements != null) {
      parts.add(elements);
    }
    if (values != null) {
      parts.add(values);
    }
    return parts;
  }

  /** Members without a value only keep a place in the order, which a long list does without. */
  void absorb(Shape other, int maxMembers) {
    other.types.forEach((type, count) -> types.merge(type, count, Long::sum));
    seen += other.seen;
    nulls += other.nulls;
    objects += other.objects;
    lists += other.lists;
    maps += other.maps;
    guessed |= other.guessed;
    leastWhole = Math.min(leastWhole, other.leastWhole);
    greatestWhole = Math.max(greatestWhole, other.greatestWhole);
    doc = doc != null ? doc : other.doc;
    for (Shape member : other.members.values()) {
      if (find(member.name) != null || member.hasValue()) {
        member(member.name).absorb(member, maxMembers);
      } else if (members.values().size() < maxMembers) {
        add(member.name).nulls++;
      }
    }
    if (other.elements != null) {
      elements().absorb(other.elements, maxMembers);
    }
    if (other.values != null) {
      values().absorb(other.values, maxMembers);
    }
  }

  private Shape knowing(Field field) {
    known = field;
    if (field.type() instanceof ListType list) {
      elements().knowing(list.element());
    } else if (field.type() instanceof MapType map) {
      values().knowing(map.value());
    } else {
      field.type().fields().forEach(member -> add(member.name()).knowing(member));
    }
    return this;
  }

  private Shape elements() {
    if (elements == null) {
      elements = child("element");
    }
    return elements;
  }

  private Shape values() {
    if (values == null) {
      values = child("value");
    }
    return values;
  }

  private Shape add(String member) {
    Shape added = child(member);
    members.put(member, added);
    return added;
  }

  private Shape child(String childName) {
    if (budget != null && depth >= budget.limits.depth()) {
      throw budget.limits.tooDeep();
    }
    // The slack is for nulls, which need no column.
    if (budget != null && ++budget.places > 2L * budget.limits.columns() + 1_000) {
      throw budget.limits.tooManyColumns();
    }
    return new Shape(childName, path(path, childName), depth + 1, budget);
  }
}
