/**
 * The interfaces that every transport implements, and the types in which all layers report a failure. It may use {@code
 * sys} and {@code accelerator}.
 */
package io.jmpi.btl;
