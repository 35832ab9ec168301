/**
 * The interfaces that every transport implements, and the types in which all layers report a failure. It may use {@code
 * sys}, {@code accelerator} and {@code btl.memory}.
 */
package io.jmpi.btl;
