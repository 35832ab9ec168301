/**
 * Data-parallel training, in which every process holds a copy of one model and trains it on a different part of the
 * data. Each process is called a <em>rank</em>, and a {@link io.jmpi.Communicator} is a group of ranks. A
 * <em>tensor</em> is an array of numbers, which this package sees as an {@link io.jmpi.MpiBuffer}, so it works with any
 * framework.
 *
 * <p>A training program uses these classes in this order:
 *
 * <ol>
 *   <li>{@link io.jmpi.train.Parameters} gives all ranks the same model to start from.
 *   <li>{@link io.jmpi.train.Sharding} says which samples each rank takes in each step.
 *   <li>{@link io.jmpi.train.GradientSynchronizer} averages the ranks' gradients, so that all make the same update.
 *   <li>{@link io.jmpi.train.Checkpoints} saves and loads the tensors that a {@link io.jmpi.train.TrainingState} names.
 * </ol>
 *
 * <p>{@link io.jmpi.train.ElasticLoop} runs the steps for you, and goes on when workers fail or arrive. If the
 * optimizer's state is too large for one rank, each rank can hold one {@link io.jmpi.train.Share} of a
 * {@link io.jmpi.train.ShardedTensor}.
 *
 * <p>Where a method says that all ranks must make the call, it is a <em>collective</em>: every rank of the communicator
 * calls it, in the same order relative to its other collectives.
 */
package io.jmpi.train;
