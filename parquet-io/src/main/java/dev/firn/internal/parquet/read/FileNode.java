package dev.firn.internal.parquet.read;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.parquet.format.FieldRepetitionType;
import org.apache.parquet.format.SchemaElement;

/**
 * A group or column in the schema of a file.
 *
 * @param definition the level at which it is present
 * @param repetition the number of repeated groups down to and including it
 * @param firstColumn the position among the file's columns of its first one
 */
record FileNode(
    SchemaElement element,
    int definition,
    int repetition,
    int firstColumn,
    List<FileNode> children) {

  /** Rebuilds the tree that a footer lists depth first. */
  static FileNode root(List<SchemaElement> elements) {
    Iterator<SchemaElement> rest = elements.iterator();
    return node(rest.next(), 0, 0, 0, rest);
  }

  private static FileNode node(
      SchemaElement element,
      int definition,
      int repetition,
      int firstColumn,
      Iterator<SchemaElement> rest) {
    List<FileNode> children = new ArrayList<>();
    int column = firstColumn;
    for (int i = 0; i < element.getNum_children(); i++) {
      SchemaElement next = rest.next();
      FieldRepetitionType kind = next.getRepetition_type();
      FileNode child =
          node(
              next,
              definition + (kind == FieldRepetitionType.REQUIRED ? 0 : 1),
              repetition + (kind == FieldRepetitionType.REPEATED ? 1 : 0),
              column,
              rest);
      children.add(child);
      column += child.columnCount();
    }
    return new FileNode(element, definition, repetition, firstColumn, children);
  }

  boolean isColumn() {
    return children.isEmpty();
  }

  boolean isRepeated() {
    return element.getRepetition_type() == FieldRepetitionType.REPEATED;
  }

  Optional<FileNode> child(int fieldId) {
    return children.stream()
        .filter(child -> child.element.isSetField_id() && child.element.getField_id() == fieldId)
        .findFirst();
  }

  FileNode firstLeaf() {
    return isColumn() ? this : children.get(0).firstLeaf();
  }

  private int columnCount() {
    return isColumn() ? 1 : children.stream().mapToInt(FileNode::columnCount).sum();
  }
}
