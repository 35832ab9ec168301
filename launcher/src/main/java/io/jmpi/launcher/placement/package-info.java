/**
 * Reads a host's topology, and decides in which order ranks are numbered and to which processors they are bound. Of the
 * launcher it uses {@code base} and {@code hosts}.
 */
package io.jmpi.launcher.placement;
