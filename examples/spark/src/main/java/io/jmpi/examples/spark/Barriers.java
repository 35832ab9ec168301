package io.jmpi.examples.spark;

import io.jmpi.Mpi;
import io.jmpi.Rendezvous;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Function1;
import scala.collection.Iterator;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/** Runs a jmpi job as a barrier stage of Spark, with one rank for each partition. */
final class Barriers {
    private Barriers() {}

    /** What a rank does with its partition. */
    interface Task<T, R> extends Serializable {
        R run(Mpi mpi, List<T> partition);
    }

    private interface Stage<T, R> extends Function1<Iterator<T>, Iterator<R>>, Serializable {}

    /** Spark in this JVM, listening on loopback alone. */
    static JavaSparkContext local(int tasks) {
        return new JavaSparkContext(new SparkConf()
                .setAppName("jmpi")
                .setMaster("local[" + tasks + "]")
                .set("spark.driver.host", "127.0.0.1")
                .set("spark.driver.bindAddress", "127.0.0.1")
                .set("spark.ui.enabled", "false"));
    }

    /** Returns the ranks' results in order. A ticket serves one attempt, so call this again to retry a failed stage. */
    static <T, R> List<R> run(JavaRDD<T> data, Task<T, R> task) {
        // On a cluster, give the builder the driver's address.
        try (Rendezvous rendezvous = Rendezvous.open(data.getNumPartitions())) {
            String ticket = rendezvous.ticket();
            Stage<T, R> stage = rows -> {
                List<T> partition = new ArrayList<>();
                CollectionConverters.asJava(rows).forEachRemaining(partition::add);
                try (Mpi mpi = Mpi.join(ticket, TaskContext.getPartitionId())) {
                    return CollectionConverters.asScala(
                            List.of(task.run(mpi, partition)).iterator());
                }
            };
            return data.rdd()
                    .barrier()
                    .mapPartitions(stage, false, ClassTag.<R>apply(Object.class))
                    .toJavaRDD()
                    .collect();
        }
    }
}
