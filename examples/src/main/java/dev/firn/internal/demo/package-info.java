/** The demo, with the embedded Kafka and Flink that it runs on. */
@NullMarked
package dev.firn.internal.demo;

import org.jspecify.annotations.NullMarked;
