/**
 * Lets the tasks of a Spark stage exchange data directly, without going through the driver or a shuffle.
 *
 * <p>{@link io.jmpi.spark.SparkMpi} is the only class. Its {@code mapPartitions} runs your function on all partitions
 * of an RDD at the same time. Each task becomes a <em>rank</em>, which is one numbered member of a jmpi job. The
 * function gets an {@link io.jmpi.Mpi}, whose {@code world()} is the {@link io.jmpi.Communicator} through which the
 * ranks send messages and combine results. To train a model in those tasks, use
 * {@link io.jmpi.train.GradientSynchronizer}.
 */
@NullMarked
package io.jmpi.spark;

import org.jspecify.annotations.NullMarked;
