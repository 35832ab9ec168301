/**
 * Data-parallel training with the Deep Java Library (DJL). You start the same program several times, and each process,
 * called a <em>rank</em>, trains a copy of the model on a different part of each batch.
 *
 * <p>A DJL program needs two changes. {@link io.jmpi.djl.DataParallelTrainer} takes the place of DJL's trainer, and
 * averages the ranks' gradients in each step. {@link io.jmpi.djl.ShardedSampler} gives each rank its share of a batch.
 * Both take an {@link io.jmpi.Communicator}, which is the group of ranks that train together, and which is usually the
 * {@code world()} of {@link io.jmpi.Mpi}. The package uses no class of any particular DJL engine.
 */
@NullMarked
package io.jmpi.djl;

import org.jspecify.annotations.NullMarked;
