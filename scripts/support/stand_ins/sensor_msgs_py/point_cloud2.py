from array import array

from sensor_msgs.msg import PointCloud2


def create_cloud(header, fields, points):
    """An unordered cloud from a structured array that is laid out as `fields` say."""
    if [(field.name, field.offset) for field in fields] != [(n, f[1]) for n, f in points.dtype.fields.items()]:
        raise ValueError("the fields do not describe the points")
    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=fields,
        point_step=points.itemsize,
        row_step=points.nbytes,
        data=array("B", points.tobytes()),
    )
