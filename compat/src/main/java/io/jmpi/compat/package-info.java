/**
 * The program that the commands run once, so that the JVM can archive the classes that a rank needs. It uses only the
 * public packages.
 */
package io.jmpi.compat;
