/**
 * Stores and indexes the messages that arrive before their receives, off the Java heap. It may use only {@code sys}.
 */
package io.jmpi.mtl.unexpected;
