"""Fits y = 2a - 3b + 0.5 with parameter servers.

The chief hands out steps, the workers compute them, and the parameter servers hold the weights. Only the chief
ever exits.
"""

import tensorflow as tf

TRUTH = [2, -3, 0.5]
STEPS = 200


def serve(cluster: tf.distribute.cluster_resolver.ClusterResolver) -> None:
    print(f"{cluster.task_type} {cluster.task_id} serves")
    tf.distribute.Server(cluster.cluster_spec(), job_name=cluster.task_type, task_index=cluster.task_id,
                         protocol="grpc").join()


def coordinate(cluster: tf.distribute.cluster_resolver.ClusterResolver) -> None:
    strategy = tf.distribute.ParameterServerStrategy(cluster)
    with strategy.scope():
        weights = tf.Variable(tf.zeros(3))

    def descend() -> None:
        inputs = tf.concat([tf.random.normal((64, 2)), tf.ones((64, 1))], axis=1)
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.linalg.matvec(inputs, weights - TRUTH) ** 2)
        weights.assign_sub(0.05 * tape.gradient(loss, weights))

    coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
    step = tf.function(lambda: strategy.run(descend))
    for _ in range(STEPS):
        coordinator.schedule(step)
    coordinator.join()
    print(f"{cluster.cluster_spec().num_tasks('worker')} workers trained the weights on {weights.device}")
    print("the chief ends with weights", *(f"{weight:.2f}" for weight in weights.numpy()))


def main() -> None:
    cluster = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    if cluster.task_type == "chief":
        coordinate(cluster)
    else:
        serve(cluster)


if __name__ == "__main__":
    main()
