package dev.firn.internal.ingest.avro;

import java.io.IOException;

/** Reads one value of a message. */
interface Step {
  void read() throws IOException;
}
