package dev.firn.internal.storage;

import java.time.Instant;

/** Enough about a file to tell it from a later one of the same name. */
public record FileInfo(long length, Instant modified) {}
