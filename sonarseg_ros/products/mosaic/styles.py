"""Files beside the mosaic that tell a GIS how to draw it. Left alone, QGIS takes two bands for red and green."""

from pathlib import Path

from sonarseg_ros.core.drawing import LABEL_COLOURS
from sonarseg_ros.core.types import Label
from sonarseg_ros.products.mosaic.painting import EMPTY
from sonarseg_ros.products.mosaic.plan import Plan

_GREY = """<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="singlebandgray" grayBand="1" gradient="BlackToWhite" opacity="1" alphaBand="-1">
      <contrastEnhancement>
        <minValue>0</minValue>
        <maxValue>255</maxValue>
        <algorithm>StretchToMinimumMaximum</algorithm>
      </contrastEnhancement>
    </rasterrenderer>
  </pipe>
</qgis>
"""
_LABELS = """<VRTDataset rasterXSize="{plan.width}" rasterYSize="{plan.height}">
  <SRS>EPSG:{plan.epsg}</SRS>
  <GeoTransform>{plan.west}, {plan.pixel}, 0, {plan.north}, 0, -{plan.pixel}</GeoTransform>
  <VRTRasterBand dataType="Byte" band="1">
    <NoDataValue>{empty}</NoDataValue>
    <ColorInterp>Palette</ColorInterp>
    <CategoryNames>{names}</CategoryNames>
    <ColorTable>{colours}</ColorTable>
    <SimpleSource>
      <SourceFilename relativeToVRT="1">{file}</SourceFilename>
      <SourceBand>2</SourceBand>
    </SimpleSource>
  </VRTRasterBand>
</VRTDataset>
"""


def write_styles(mosaic: Path, plan: Plan) -> None:
    """A layer has one style, so the labels get a layer of their own, which only points at band 2."""
    mosaic.with_suffix(".qml").write_text(_GREY)
    labels = [label for label in Label if label != EMPTY]
    colours = ((*LABEL_COLOURS[label], 150) if label in LABEL_COLOURS else (0, 0, 0, 0) for label in labels)
    text = _LABELS.format(
        plan=plan,
        file=mosaic.name,
        empty=EMPTY,
        names="".join(f"<Category>{label.name.lower()}</Category>" for label in labels),
        colours="".join('<Entry c1="{}" c2="{}" c3="{}" c4="{}"/>'.format(*colour) for colour in colours),
    )
    mosaic.with_name(f"{mosaic.stem}-labels.vrt").write_text(text)
