/**
 * The one way in which other code of jmpi reaches what is private to {@code io.jmpi}. The two packages use each other,
 * since the implementation lies there. It may also use every package below them.
 */
package io.jmpi.runtime.spi;
