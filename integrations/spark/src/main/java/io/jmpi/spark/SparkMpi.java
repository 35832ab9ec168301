package io.jmpi.spark;

import io.jmpi.Mpi;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.HashPartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.FlatMapFunction2;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Runs a jmpi job inside Spark, with one rank for each partition of an RDD. It uses a <em>barrier stage</em>, which is
 * a stage whose tasks Spark starts all at once. In this example, {@code context} is a {@code JavaSparkContext}, and
 * each of four ranks learns the sum of all rows.
 *
 * {@snippet :
 * JavaRDD<Long> numbers = context.parallelize(List.of(1L, 2L, 3L, 4L, 5L), 4);
 * JavaRDD<Long> totals = SparkMpi.mapPartitions(numbers, (mpi, rows) -> {
 *     long[] sum = {0};
 *     rows.forEachRemaining(row -> sum[0] += row);
 *     mpi.world().allReduce(MpiBuffer.of(sum), Op.SUM);
 *     return List.of(sum[0]).iterator();
 * });
 * System.out.println(totals.collect()); // [15, 15, 15, 15]
 * }
 */
public final class SparkMpi {
    private SparkMpi() {}

    /**
     * Applies a function to all partitions at once, as the ranks of one job. The function runs only when an action
     * needs the result, and the cluster must then have a slot for each partition.
     *
     * <p>If a function throws or an executor is lost, Spark runs the function again on all partitions, as a new job of
     * jmpi. If Spark gives up, the action throws, and not this method. Later actions reuse the results for as long as
     * the executors keep them. If Spark kills a task, its thread is interrupted.
     *
     * @param <T> the type of the input rows
     * @param <R> the type of the results
     * @param data the input, whose number of partitions is the number of ranks
     * @param function gets an open {@code Mpi} and the rows of its partition. The iterator that it returns is read into
     *     memory before the {@code Mpi} is closed. Spark must be able to serialise its elements.
     * @return an RDD whose partition <i>i</i> holds, in order, what {@code function} returns on rank <i>i</i>
     */
    public static <T extends @Nullable Object, R extends @Nullable Object> JavaRDD<R> mapPartitions(
            JavaRDD<T> data, FlatMapFunction2<Mpi, Iterator<T>, R> function) {
        return mapPartitions(data, Map.of(), function);
    }

    /**
     * Works like {@link #mapPartitions(JavaRDD, FlatMapFunction2)}, and gives every rank the same settings.
     *
     * @param <T> the type of the input rows
     * @param <R> the type of the results
     * @param data the input, whose number of partitions is the number of ranks
     * @param settings jmpi's settings, by their names without the {@code jmpi.} prefix, as for {@link Mpi.Builder#set}.
     *     The tasks check them, so a wrong setting makes the action fail
     * @param function gets an open {@code Mpi} and the rows of its partition. The iterator that it returns is read into
     *     memory before the {@code Mpi} is closed. Spark must be able to serialise the function and its results
     * @return an RDD whose partition <i>i</i> holds, in order, what {@code function} returns on rank <i>i</i>
     */
    public static <T extends @Nullable Object, R extends @Nullable Object> JavaRDD<R> mapPartitions(
            JavaRDD<T> data, Map<String, String> settings, FlatMapFunction2<Mpi, Iterator<T>, R> function) {
        RankTask<T, R> task = new RankTask<>(Objects.requireNonNull(function, "function"), Map.copyOf(settings));
        // The shuffle moves nothing between partitions, but it ends the barrier stage. Spark retries such a stage only
        // if it feeds a shuffle. And an action or a cache could otherwise skip some partitions, and so some ranks.
        return LazyInputRdd.inBarrierStage(data)
                .mapPartitionsToPair(rows -> List.of(new Tuple2<>(TaskContext.getPartitionId(), task.run(rows)))
                        .iterator())
                .partitionBy(new HashPartitioner(data.getNumPartitions()))
                .flatMap(results -> results._2().iterator());
    }
}
