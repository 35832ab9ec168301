package io.jmpi.spark;

import java.io.Serializable;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.collection.Iterator;

/**
 * The rows of another RDD, which are computed only once the first is asked for.
 *
 * <p>Spark otherwise reads a sorted or cached input before it calls the task's function. If that read cannot fetch a
 * shuffle block, Spark does not kill the other tasks, and they would wait for this one for ever.
 *
 * @param <T> the type of the rows
 */
final class LazyInputRdd<T extends @Nullable Object> extends RDD<T> {
    private static final long serialVersionUID = 1L;

    private interface Step<T extends @Nullable Object> extends Function1<Iterator<T>, Iterator<T>>, Serializable {}

    private LazyInputRdd(RDD<T> input) {
        super(input, input.elementClassTag());
    }

    /** The same rows, in a stage whose tasks Spark starts together. */
    static <T extends @Nullable Object> JavaRDD<T> inBarrierStage(JavaRDD<T> data) {
        Step<T> unchanged = rows -> rows;
        return new LazyInputRdd<>(data.rdd())
                .barrier()
                .mapPartitions(unchanged, false, data.classTag())
                .toJavaRDD();
    }

    @Override
    public Iterator<T> compute(Partition partition, TaskContext context) {
        return Iterator.single(partition).flatMap(part -> input().iterator(part, context));
    }

    @Override
    public Partition[] getPartitions() {
        return input().partitions();
    }

    private RDD<T> input() {
        return firstParent(elementClassTag());
    }
}
